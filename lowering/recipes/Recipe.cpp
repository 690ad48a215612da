#include "lowering/recipes/Recipe.h"

using namespace mlir;

namespace lanewise::recipes {

/// Empty unless `op` is a function.
static RecipeSet findRecipes(Operation *op) {
  if (auto quotient = dyn_cast<arith::DivFOp>(op))
    return recipesOf(quotient);
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  if (auto function = dyn_cast<Op>(op))                                        \
    return recipesOf(function);
#include "lanewise/ir/Functions.def"
  return {};
}

bool isFunction(Operation *op) { return bool(findRecipes(op).full); }

bool isAbsorbed(Operation *function) {
  return function->hasOneUse() &&
         findRecipes(*function->user_begin()).absorbed == function;
}

Recipe chooseRecipe(Operation *function, MachineKind machine, Accuracy accuracy,
                    double tolerance) {
  RecipeSet recipes = findRecipes(function);
  Recipe narrow = isSfpu(machine) ? recipes.sfpu : recipes.gpu;
  if (machine == MachineKind::Portable || !narrow)
    return recipes.full;
  if (accuracy == Accuracy::Accurate) {
    narrow.tier = Tier::Narrow;
    return narrow.error <= tolerance ? narrow : recipes.full;
  }
  if (UnaryFormula fast =
          isSfpu(machine) ? recipes.fastOnSfpu : recipes.fastOnGpu) {
    narrow.formula = fast;
    narrow.takesGain = isSfpu(machine);
  }
  narrow.tier = Tier::Fast;
  return narrow;
}

Value applyRecipe(RecipeBuilder &e, const Recipe &recipe, Operation *function,
                  ValueRange operands, float gain) {
  e.aimFor(recipe.tier, gain);
  if (Operation *absorbed = findRecipes(function).absorbed)
    operands = absorbed->getOperands();
  const auto *unary = std::get_if<UnaryFormula>(&recipe.formula);
  Value y = e.value(unary ? (*unary)(e, operands[0])
                          : std::get<BinaryFormula>(recipe.formula)(
                                e, operands[0], operands[1]));
  if (!recipe.keepsNaN)
    for (Value x : operands)
      y = e.keepNaN(x, y);
  return y;
}

} // namespace lanewise::recipes
