#include "lowering/Expansion.h"

#include "lanewise/ir/Passes.h"
#include "lowering/Precision.h"
#include "lowering/recipes/Rounding.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

std::vector<double> Expansion::findTolerances(ArrayRef<Operation *> functions) {
  Precision precision(kernel, e.machine());
  std::vector<double> tolerances;
  for (Operation *function : functions)
    tolerances.push_back(precision.toleranceOf(function));
  return tolerances;
}

void Expansion::chooseRecipes() {
  SmallVector<Operation *> functions;
  for (Operation &op : *kernel.getBody())
    if (isFunction(&op) && !isAbsorbed(&op))
      functions.push_back(&op);
  Accuracy accuracy = kernel.getOptions().accuracy;
  for (auto [function, tolerance] :
       llvm::zip_equal(functions, findTolerances(functions)))
    chosen[function] = chooseRecipe(function, e.machine(), accuracy, tolerance);
}

void Expansion::lower(Operation *op) {
  Value result = op->getResult(0);
  if (Value folded = e.fold(op); folded != result)
    result.replaceAllUsesWith(folded);
  else if (Value replacement = expand(op))
    replace(op, replacement);
}

Value Expansion::expand(Operation *op) {
  if (e.isUniform(op->getResult(0)))
    return {};
  if (auto stated = dyn_cast<lw::TolerateOp>(op))
    return stated.getOperand();
  if (auto round = dyn_cast<lw::RoundOp>(op))
    return expandRound(e, round);
  auto found = chosen.find(op);
  return found == chosen.end() ? expandElementary(e, op)
                               : expandFunction(op, found->second);
}

/// Bit tricks hide the range of a recipe's result, so it gets that of `op`.
void Expansion::replace(Operation *op, Value replacement) {
  FloatRange range = e.rangeOf(op->getResult(0));
  // A guard puts a constant in the place of every NaN.
  if (auto found = chosen.find(op);
      found != chosen.end() && found->second.nan == NaNResult::Lost)
    range.nan = std::min(range.nan, NaNKind::Moved);
  // An earlier value must not learn what only this op's premise tells.
  bool isEarlier = premises.contains(replacement.getDefiningOp()) ||
                   llvm::is_contained(op->getOperands(), replacement);
  if (!isEarlier || !premises.lookup(op).subject)
    e.assume(replacement, range);
  op->getResult(0).replaceAllUsesWith(replacement);
}

void Expansion::run() {
  chooseRecipes();
  premises = findPremises(kernel);
  // The analyses are keyed by address, so nothing is erased until the end.
  for (Operation &op : llvm::make_early_inc_range(*kernel.getBody())) {
    builder.setInsertionPoint(&op);
    builder.setLoc(op.getLoc());
    e.suppose(premises.lookup(&op));
    if (auto store = dyn_cast<lw::StoreOp>(op))
      lowerStore(store);
    else
      lower(&op);
  }
  lw::canonicalizeOrder(kernel);
}
