// The SFPU back end: selection as MLIR passes, then code generation.

#include "lanewise/targets/Backend.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "targets/tensix/codegen/Generate.h"
#include "targets/tensix/codegen/ReadBody.h"
#include "targets/tensix/output/Output.h"
#include "targets/tensix/select/Passes.h"

using namespace lanewise;
using namespace lanewise::tensix;

namespace {
class TensixBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    return {Format::Asm, Format::Header, Format::Words};
  }

  void registerWith(mlir::DialectRegistry &registry) const override {
    registry.insert<sfpu::SfpuDialect>();
    registerSfpuPasses();
  }

  void addPasses(mlir::OpPassManager &passes, const Target &) const override {
    passes.addPass(createSelectPass());
    passes.addPass(mlir::createCSEPass());
    passes.addPass(createOrderPass());
  }

  Result<std::unique_ptr<Program>>
  createProgram(mlir::ModuleOp module, const Signature &signature,
                const Target &) const override {
    LW_ASSIGN(Body body, readBody(module));
    LW_ASSIGN(TileProgram program,
              generate(body, signature.options.replaySlots));
    return createTileProgramOutput(std::move(program), signature);
  }
};
} // namespace

const Backend &lanewise::tensixBackend() {
  static const TensixBackend backend;
  return backend;
}
