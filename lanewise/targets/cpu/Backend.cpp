#include "lanewise/targets/Backend.h"

#include "mlir/IR/BuiltinOps.h"

using namespace lanewise;

namespace {
class CpuBackend : public Backend {
public:
  std::vector<Format> formats() const override { return {}; }
  void registerWith(mlir::DialectRegistry &) const override {}
  void addPasses(mlir::OpPassManager &, const Target &) const override {}
  Result<std::unique_ptr<Program>>
  createProgram(mlir::ModuleOp, const Signature &,
                const Target &) const override {
    return unsupported("not written yet");
  }
};
} // namespace

const Backend &lanewise::cpuBackend() {
  static const CpuBackend backend;
  return backend;
}
