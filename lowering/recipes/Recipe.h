// The recipes of each function, and the choice among them.

#ifndef LANEWISE_LOWERING_RECIPES_RECIPE_H
#define LANEWISE_LOWERING_RECIPES_RECIPE_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise::recipes {

using UnarySteps = Value (*)(RecipeBuilder &, Value);
using BinarySteps = Value (*)(RecipeBuilder &, Value, Value);
using Steps = std::variant<std::monostate, UnarySteps, BinarySteps>;

/// What a recipe gives for a NaN. Wormhole's arithmetic leaves a NaN's
/// mantissa to chance, so the last two say more about that chip.
enum class NaNResult {
  /// Anything, so a test for it is added.
  Lost,
  Kept,
  /// A NaN that has only the lowest bit of its mantissa.
  Bare,
  /// A NaN that is still one in its high half.
  Sturdy,
};

struct Recipe {
  explicit operator bool() const { return steps != Steps(); }

  Recipe withGain() && {
    takesGain = true;
    return *this;
  }
  Recipe withScale() && {
    takesGain = takesScale = true;
    return *this;
  }
  Recipe costing(int sfpuCycles) && {
    cycles = sfpuCycles;
    return *this;
  }
  Recipe onlyOn(MachineKind chip) && {
    machine = chip;
    return *this;
  }

  Steps steps;
  /// A bound on the relative error of a 16-bit recipe.
  double error = 0;
  NaNResult nan = NaNResult::Lost;
  /// The recipe multiplies its result by the builder's gain, at no cost. That
  /// must be within 1% of 1, unless the recipe takes any scale.
  bool takesGain = false;
  bool takesScale = false;
  /// It may be off by 2^-116, so no product may follow it.
  bool isLooseNearZero = false;
  /// Roughly, for each vector. It decides where the error budget goes.
  int cycles = 60;
  std::optional<MachineKind> machine;
  Tier tier = Tier::Full;
};

inline Recipe guarded(Steps steps, double error = 0) { return {steps, error}; }

inline Recipe unguarded(Steps steps, double error = 0,
                        NaNResult nan = NaNResult::Kept) {
  return {steps, error, nan};
}

/// A function's recipes. Where one is missing, a more accurate one serves. The
/// tests measure every error that is stated.
struct RecipeSet {
  /// Accurate to f32, on every machine.
  Recipe full;
  /// For results that are stored in 16 bits or fewer.
  Recipe gpu;
  /// The cheapest first. One that states no error takes the place of `full`.
  std::vector<Recipe> sfpu;
  /// For accuracy=fast, in the place of the steps of those two.
  UnarySteps fastOnGpu = nullptr;
  UnarySteps fastOnSfpu = nullptr;
  /// An operand's op that the recipes include: they take its operands.
  mlir::Operation *absorbed = nullptr;
};

// Each is defined beside its steps.
RecipeSet recipesOf(lw::SlopeOp op);
RecipeSet recipesOf(mlir::arith::DivFOp op);
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  RecipeSet recipesOf(Op op);
#include "lanewise/ir/Functions.def"

/// Whether `op` is a whole function or a division.
bool isFunction(mlir::Operation *op);

/// Whether the recipe of the one op that uses `function` includes it.
bool isAbsorbed(mlir::Operation *function);

/// Those that `machine` can use, the cheapest first.
std::vector<Recipe> listRecipes(mlir::Operation *function, MachineKind machine);

/// The cheapest recipe whose relative error is within `tolerance`.
Recipe chooseRecipe(mlir::Operation *function, MachineKind machine,
                    Accuracy accuracy, double tolerance);

/// Builds `function` of `operands`, times `gain`. Without `keepsNaN`, the
/// result for a NaN may be anything.
Value applyRecipe(RecipeBuilder &e, const Recipe &recipe,
                  mlir::Operation *function, mlir::ValueRange operands,
                  double gain = 1, bool keepsNaN = true);

/// A gate such as sigmoid(x) is e^x far below zero, where it underflows before
/// its product with x does. Evaluated at `argument` instead, it makes a product
/// that `factor` brings back to size.
struct RaisedTail {
  Value argument;
  Value factor;
};
RaisedTail raiseTail(RecipeBuilder &e, Value x);

/// The x of sigmoid(x) or tanh(softplus(x)), if only a product uses that gate.
mlir::OpOperand *findGateArgument(mlir::Operation *function);

/// The steps of lw.far_angle where |x| is above lw::largestNearAngle.
Value reduceFarAngle(RecipeBuilder &e, Value x, bool isCosine);

/// Builds an exact op that the builder's machine lacks, or has a cheaper form
/// of. Null for any other op.
Value expandElementary(RecipeBuilder &e, mlir::Operation *op);

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_RECIPE_H
