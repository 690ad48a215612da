#include "lowering/recipes/Recipe.h"

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

/// Empty unless `op` is a function.
static RecipeSet findRecipes(Operation *op) {
  if (auto quotient = dyn_cast<arith::DivFOp>(op))
    return recipesOf(quotient);
  if (auto slope = dyn_cast<lw::SlopeOp>(op))
    return recipesOf(slope);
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

std::vector<Recipe> listRecipes(Operation *function, MachineKind machine) {
  RecipeSet recipes = findRecipes(function);
  std::vector<Recipe> usable;
  if (takesGpuRecipes(machine) && recipes.gpu) {
    usable.push_back(std::move(recipes.gpu).costing(0));
    usable.back().tier = Tier::Narrow;
  }
  for (Recipe recipe : recipes.sfpu) {
    recipe.tier = recipe.error > 0 ? Tier::Narrow : Tier::Full;
    if (isSfpu(machine) && recipe.machine.value_or(machine) == machine)
      usable.push_back(recipe);
  }
  usable.push_back(recipes.full);
  return usable;
}

Recipe chooseRecipe(Operation *function, MachineKind machine, Accuracy accuracy,
                    double tolerance) {
  std::vector<Recipe> usable = listRecipes(function, machine);
  Recipe cheapest = usable.front();
  if (accuracy == Accuracy::Accurate || cheapest.tier == Tier::Full)
    return *llvm::find_if(
        usable, [&](const Recipe &each) { return each.error <= tolerance; });
  RecipeSet recipes = findRecipes(function);
  // A lookup would neither share a slope's steps nor be pipelined with them. A
  // sigmoid shares steps only with its own slope.
  bool hasSlope = isa<lw::SigmoidOp>(function)
                      ? hasSlopeAt(function->getOperand(0), lw::Curve::Sigmoid)
                      : llvm::any_of(function->getOperand(0).getUsers(),
                                     llvm::IsaPred<lw::SlopeOp>);
  if (isSfpu(machine) && recipes.fastOnSfpu && !hasSlope)
    cheapest = guarded(recipes.fastOnSfpu).withGain();
  else if (!isSfpu(machine) && recipes.fastOnGpu)
    cheapest.steps = recipes.fastOnGpu;
  cheapest.tier = Tier::Fast;
  return cheapest;
}

Value applyRecipe(RecipeBuilder &e, const Recipe &recipe, Operation *function,
                  ValueRange operands, double gain, bool keepsNaN) {
  e.aimFor(recipe.tier, gain, keepsNaN && recipe.nan != NaNResult::Lost);
  if (Operation *absorbed = findRecipes(function).absorbed)
    operands = absorbed->getOperands();
  const auto *unary = std::get_if<UnarySteps>(&recipe.steps);
  Value y = e.value(
      unary ? (*unary)(e, operands[0])
            : std::get<BinarySteps>(recipe.steps)(e, operands[0], operands[1]));
  if (keepsNaN && recipe.nan == NaNResult::Lost)
    for (Value x : operands)
      y = e.keepNaN(x, y);
  return y;
}

} // namespace lanewise::recipes
