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
#include "targets/tensix/output/Routine.h"
#include "targets/tensix/run/Calls.h"
#include "targets/tensix/run/Executable.h"
#include "targets/tensix/select/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::tensix;

namespace {
class TensixProgram : public Program {
public:
  TensixProgram(std::vector<Plan> plans, std::vector<TileProgram> programs,
                const Signature &signature)
      : plans(std::move(plans)), programs(std::move(programs)),
        signature(signature) {}

  Result<std::string> emit(Format format,
                           const ScalarValues &scalars) override {
    // No format holds words that the simulator stops at.
    LW_ASSIGN(std::vector<Routine> routines, measure());
    if (format == Format::Ttnn)
      return printTtnnOp(routines, signature);
    if (format == Format::Asm)
      return llvm::join(llvm::map_range(routines,
                                        [](const Routine &each) {
                                          return printListing(each.program,
                                                              each.signature,
                                                              each.cost);
                                        }),
                        "\n");
    if (format == Format::Words)
      return printWords(routines, scalars);
    if (routines.front().isStage())
      return unsupported("a header makes one call on what Dst holds, and this "
                         "kernel's rows take several; valid choices: ttnn");
    return printHeader(programs.front(), signature, routines.front().cost);
  }

  Result<Json> describe() override {
    LW_ASSIGN(std::vector<Routine> routines, measure());
    return describeRoutines(routines);
  }

  Result<std::unique_ptr<Executable>> load() override {
    return createTileExecutable(programs, signature);
  }

  std::vector<Stage> stages() const override {
    std::vector<Stage> all;
    for (const Plan &plan : plans)
      llvm::append_range(all, describeStages(plan));
    return all;
  }

private:
  Result<std::vector<Routine>> measure() const {
    std::vector<Routine> routines;
    for (const TileProgram &program : programs) {
      LW_ASSIGN(CallCost cost, measureCall(program));
      routines.push_back(
          makeRoutine(program, signature, routines.size(), cost));
    }
    return routines;
  }

  std::vector<Plan> plans;
  /// The kernel's stages, or its only program.
  std::vector<TileProgram> programs;
  Signature signature;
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
    std::vector<Plan> plans;
    std::vector<TileProgram> programs;
    for (lw::KernelOp kernel : module.getOps<lw::KernelOp>()) {
      LW_ASSIGN(Body body, readBody(kernel));
      LW_ASSIGN(Plan plan, choosePlan(body));
      programs.push_back(assemble(body, plan, signature.options.replaySlots));
      plans.push_back(std::move(plan));
    }
    return std::unique_ptr<Program>(std::make_unique<TensixProgram>(
        std::move(plans), std::move(programs), signature));
  }
};
} // namespace

const Backend &lanewise::tensixBackend() {
  static const TensixBackend backend;
  return backend;
}
