// The recipes of each function, and the choice among them.

#ifndef LANEWISE_LOWERING_RECIPES_RECIPE_H
#define LANEWISE_LOWERING_RECIPES_RECIPE_H

#include "lowering/recipes/Emitter.h"

namespace lanewise::recipes {

struct Recipe {
  Value (*formula)(Emitter &, Value) = nullptr;
  /// A bound on the relative error of a 16-bit recipe.
  double error = 0;
  /// The formula itself gives NaN for NaN, and needs no guard.
  bool keepsNaN = false;
  /// The result may be truncated to bf16 once the formula is given a gain.
  bool takesGain = false;
  Tier tier = Tier::Full;
};

/// Whether `op` is a whole function or a division.
bool isFunction(mlir::Operation *op);

/// Whether the recipe of the one op that uses `function` includes it.
bool isAbsorbed(mlir::Operation *function);

/// The cheapest recipe whose relative error is within `tolerance`.
Recipe chooseRecipe(mlir::Operation *function, Machine machine,
                    Accuracy accuracy, double tolerance);

/// Builds `function` of `operands`, times `gain`.
Value applyRecipe(Emitter &e, const Recipe &recipe, mlir::Operation *function,
                  mlir::ValueRange operands, float gain = 1);

/// Builds an exact op that the emitter's machine lacks, or has a cheaper form
/// of. Null for any other op.
Value expandElementary(Emitter &e, mlir::Operation *op);

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_RECIPE_H
