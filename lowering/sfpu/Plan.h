// What the SFPU's recipes must know of each other: who looks after each NaN,
// and who gives each stored value the gain that rounds it.

#ifndef LANEWISE_LOWERING_SFPU_PLAN_H
#define LANEWISE_LOWERING_SFPU_PLAN_H

#include "lowering/Expansion.h"
#include "lowering/recipes/Rounding.h"
#include "lowering/sfpu/Passthrough.h"

namespace lanewise {

struct SfpuPlan {
  /// The functions that may lose a NaN, since it rides in their other factor.
  llvm::DenseSet<mlir::Operation *> ridingNaNs;
  /// The values that the body assumes are not NaN. The stores test them.
  llvm::SmallVector<mlir::Value> deferredNaNs;
  /// The comparisons that go by the sign bit.
  llvm::DenseSet<mlir::Operation *> signTests;
  /// The stores whose value has a gain, and the functions that apply one.
  llvm::DenseMap<mlir::Operation *, recipes::Ending> endings;
  llvm::DenseMap<mlir::Operation *, double> gains;
};

/// It may choose a finer recipe, and put a gain into a constant of the body.
SfpuPlan planForSfpu(lw::KernelOp kernel, const recipes::RecipeBuilder &e,
                     const std::optional<Passthrough> &passthrough,
                     ChosenRecipes &chosen);

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_PLAN_H
