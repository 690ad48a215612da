#include "lowering/simt/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

#include <mutex>

namespace lanewise::simt {
#define GEN_PASS_REGISTRATION
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static void addPassesAround(OpPassManager &passes,
                            std::unique_ptr<Pass> chooseSchedule) {
  passes.addPass(createCheckThreadOpsPass());
  passes.addPass(std::move(chooseSchedule));
  passes.addPass(createBuildThreadsPass());
  passes.addPass(createLowerAccessesPass());
  passes.nest("llvm.func").addPass(createCSEPass());
}

void simt::addDistributePasses(OpPassManager &passes,
                               const ScheduleOptions &options) {
  addPassesAround(passes, createChooseSchedulePass(options));
}

static LogicalResult
parseDistribute(OpPassManager &passes, StringRef options,
                function_ref<LogicalResult(const Twine &)> onError) {
  std::unique_ptr<Pass> chooseSchedule = createChooseSchedulePass();
  if (failed(chooseSchedule->initializeOptions(options, onError)))
    return failure();
  addPassesAround(passes, std::move(chooseSchedule));
  return success();
}

void simt::registerDistributePasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerSimtPasses();
    registerPassPipeline("lw-distribute",
                         "Turn each kernel into the function that one thread "
                         "runs; takes the options of lw-choose-schedule",
                         parseDistribute, [](auto) {});
  });
}
