// The SFPU back end: selection as MLIR passes, then code generation.

#include "lanewise/targets/Backend.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "targets/tensix/codegen/Generate.h"
#include "targets/tensix/codegen/PlanText.h"
#include "targets/tensix/codegen/ReadBody.h"
#include "targets/tensix/op/TtnnOp.h"
#include "targets/tensix/output/Header.h"
#include "targets/tensix/output/Interface.h"
#include "targets/tensix/output/Listing.h"
#include "targets/tensix/run/Calls.h"
#include "targets/tensix/run/Executable.h"
#include "targets/tensix/select/Passes.h"

using namespace lanewise;
using namespace lanewise::tensix;

namespace {
class TensixProgram : public Program {
public:
  TensixProgram(const Body &body, Plan chosen, const Signature &signature)
      : plan(std::move(chosen)), signature(signature),
        program(assemble(body, plan, signature.options.replaySlots)) {}

  Result<std::string> emit(Format format,
                           const ScalarValues &scalars) override {
    // No format holds words that the simulator stops at.
    LW_ASSIGN(CallCost cost, measureCall(program));
    if (format == Format::Words)
      return printWords(program, scalars);
    if (format == Format::Ttnn)
      return printTtnnOp(program, signature, cost);
    return format == Format::Header ? printHeader(program, signature, cost)
                                    : printListing(program, signature, cost);
  }

  Result<Json> describe() override {
    LW_ASSIGN(CallCost cost, measureCall(program));
    return describeInterface(program, signature, cost);
  }

  Result<std::unique_ptr<Executable>> load() override {
    return createTileExecutable(program, signature);
  }

  std::vector<Stage> stages() const override { return describeStages(plan); }

private:
  Plan plan;
  Signature signature;
  TileProgram program;
};

class TensixBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    return {Format::Asm, Format::Header, Format::Words, Format::Ttnn,
            Format::Source};
  }

  void registerWith(mlir::DialectRegistry &registry) const override {
    registry.insert<sfpu::SfpuDialect>();
    registerSfpuPasses();
  }

  void addPasses(mlir::OpPassManager &passes, const Target &) const override {
    passes.addPass(createTilePass());
    passes.addPass(createSelectPass());
    passes.addPass(mlir::createCSEPass());
    passes.addPass(createOrderPass());
  }

  Result<std::unique_ptr<Program>>
  createProgram(mlir::ModuleOp module, const Signature &signature,
                const Target &) const override {
    LW_ASSIGN(Body body, readBody(module));
    LW_ASSIGN(Plan plan, choosePlan(body));
    return std::unique_ptr<Program>(
        std::make_unique<TensixProgram>(body, std::move(plan), signature));
  }
};
} // namespace

const Backend &lanewise::tensixBackend() {
  static const TensixBackend backend;
  return backend;
}
