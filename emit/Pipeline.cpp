#include "lanewise/emit/Pipeline.h"

#include "emit/LowerCalls.h"
#include "lanewise/builders/linalg/Import.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Pipeline.h"
#include "lowering/simt/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "support/Text.h"

#include <mutex>

using namespace lanewise;

const Backend &lanewise::backendOf(const Target &target) {
  switch (target.family) {
  case TargetFamily::Amdgpu:
    return amdgpuBackend();
  case TargetFamily::Tensix:
    return tensixBackend();
  case TargetFamily::Nvptx:
    return nvptxBackend();
  case TargetFamily::Cpu:
    break;
  }
  return cpuBackend();
}

void lanewise::addLoweringPasses(mlir::OpPassManager &passes,
                                 const Target &target) {
  passes.addPass(lw::createSetTargetPass({std::string(target.name)}));
  if (target.family == TargetFamily::Amdgpu ||
      target.family == TargetFamily::Nvptx)
    passes.addPass(simt::createMarkRunningSumsPass());
  addRecipePasses(passes);
}

static void registerPasses() {
  lw::registerIrPasses();
  registerImportPasses();
  registerRecipePasses();
  for (const Target &target : allTargets())
    mlir::PassPipelineRegistration<>(
        formatText("lanewise-{0}", target.name),
        formatText("Lower lw kernels and their calls for {0}", target.name),
        [&target](mlir::OpPassManager &passes) {
          // Upstream has no way to launch on Tensix.
          if (target.family != TargetFamily::Tensix)
            passes.addPass(createLowerCallsPass(target));
          addLoweringPasses(passes, target);
          backendOf(target).addPasses(passes, target);
        });
}

void lanewise::registerLanewise(mlir::DialectRegistry &registry) {
  registry.insert<lw::LwDialect>();
  for (const Target &target : allTargets())
    backendOf(target).registerWith(registry);
  static std::once_flag once;
  std::call_once(once, registerPasses);
}
