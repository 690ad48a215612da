#include "lanewise/lowering/Pipeline.h"

#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "mlir/Pass/PassManager.h"

// Each pass leaves the canonical order that the next one counts uses in.
void lanewise::addRecipePasses(mlir::OpPassManager &passes) {
  passes.addPass(lw::createCanonicalOrderPass());
  passes.addPass(createSimplifyPass());
  // Recipes place their own multiply-adds, and no pass may add to those.
  passes.addPass(createFuseMultiplyAddPass());
  passes.addPass(createApplyRecipesPass());
}

void lanewise::registerRecipePasses() { registerLoweringPasses(); }
