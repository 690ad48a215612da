// The CPU: the SIMT lowering's threads, one after another in a plain function.

#include "lowering/simt/DevicePass.h"
#include "targets/llvm/LlvmProgram.h"

using namespace mlir;
using namespace lanewise;

namespace {
struct LowerToCpu : PassWrapper<LowerToCpu, simt::DevicePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToCpu)

  StringRef getArgument() const override { return "lw-simt-to-cpu"; }
  StringRef getDescription() const override {
    return "Replace the simt ops of a serial function with portable code";
  }
};

class CpuBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    return {Format::Llvm, Format::Asm, Format::Object};
  }

  void registerWith(DialectRegistry &registry) const override {
    simt::registerLowering<LowerToCpu>(registry);
  }

  void addPasses(OpPassManager &passes, const Target &) const override {
    simt::addLoweringPasses(passes, {.blockThreads = 0, .headsPerThread = 1},
                            std::make_unique<LowerToCpu>());
  }

  /// Emitted code must not depend on the machine that made it. The JIT compiles
  /// the same IR for whichever x86-64 it finds itself on.
  Result<std::unique_ptr<Program>>
  createProgram(ModuleOp module, const Signature &signature,
                const Target &target) const override {
    return std::make_unique<LlvmProgram>(
        module, signature, target,
        LlvmChip{"x86_64-unknown-linux-gnu", "x86-64-v3"});
  }
};
} // namespace

const Backend &lanewise::cpuBackend() {
  static const CpuBackend backend;
  return backend;
}
