#include "lowering/sfpu/Plan.h"

#include "lowering/sfpu/NaNSources.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

/// The operands that scale the result of `op` when they are scaled.
static SmallVector<Value, 2> factorsOf(Operation *op) {
  if (isa<arith::MulFOp, arith::NegFOp>(op))
    return op->getOperands();
  auto select = dyn_cast<arith::SelectOp>(op);
  if (select && matchPattern(select.getFalseValue(), m_AnyZeroFloat()))
    return {select.getTrueValue()};
  return {};
}

/// What a function of one operand is computed from.
static Value argumentOf(Operation *function) {
  Operation *inner = function->getOperand(0).getDefiningOp();
  return isAbsorbed(inner) ? inner->getOperand(0) : function->getOperand(0);
}

namespace {
struct Planner {
  void shareRecipes();
  void planNaNs();
  int costOfNaN(Operation *op) const;
  RangeAnalysis foreseeRanges();
  Ending chooseEnding(Value stored, FloatRange range);
  void giveGain(Operation *function, double gain);
  void placeGain(lw::StoreOp store, FloatRange range);

  lw::KernelOp kernel;
  const RecipeBuilder &e;
  const std::optional<Passthrough> &passthrough;
  ChosenRecipes &chosen;
  SfpuPlan plan;
};
} // namespace

/// Calls of one function share their constants if they share a recipe.
void Planner::shareRecipes() {
  DenseMap<OperationName, double> finest;
  for (auto &[function, recipe] : chosen)
    if (recipe.tier == Tier::Narrow && !isa<lw::SlopeOp>(function)) {
      double &error = finest.try_emplace(function->getName(), 1).first->second;
      error = std::min(error, recipe.error);
    }
  for (auto &[function, recipe] : chosen) {
    Recipe finer = chooseRecipe(function, e.machine(), Accuracy::Accurate,
                                finest.lookup(function->getName()));
    if (recipe.tier == Tier::Narrow && finer.tier == Tier::Narrow)
      recipe = finer;
  }
}

void Planner::planNaNs() {
  for (Operation *function : llvm::make_first_range(chosen))
    if (function->getNumOperands() == 1 &&
        ridesInProduct(function, argumentOf(function)))
      plan.ridingNaNs.insert(function);
  plan.deferredNaNs =
      findNaNSources(kernel, [&](Operation *op) { return costOfNaN(op); });
  if (passthrough)
    llvm::erase(plan.deferredNaNs, passthrough->changedInput());
}

int Planner::costOfNaN(Operation *op) const {
  if (auto found = chosen.find(op); found != chosen.end()) {
    // Quotients and roots test for it themselves.
    bool isTested =
        found->second.nan == NaNResult::Lost ||
        isa<arith::DivFOp, lw::RcpOp, math::SqrtOp, math::RsqrtOp>(op);
    return plan.ridingNaNs.contains(op) ? 0 : isTested ? cyclesOfNaNTest : 1;
  }
  if (!e.onWormhole() && isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return isa<arith::MaximumFOp>(op) ? 1 : 2;
  return isa<arith::MaximumFOp, arith::MinimumFOp, arith::CmpFOp>(op)
             ? cyclesOfNaNTest
             : 0;
}

/// The ranges that the body will have, once it assumes that some inputs are
/// not NaN.
RangeAnalysis Planner::foreseeRanges() {
  RangeAnalysis ranges;
  for (Operation &op : *kernel.getBody()) {
    ranges.visit(&op);
    // A gate is zero only far below 0, so never meets an infinite factor.
    for (Value factor : factorsOf(&op))
      if (Operation *gate = factor.getDefiningOp();
          plan.ridingNaNs.contains(gate) && findGateArgument(gate))
        if (FloatRange x = ranges.rangeOf(argumentOf(gate)); x.lo > -infinity)
          ranges.assume(op.getResult(0),
                        ranges.rangeOf(op.getResult(0)).withNaN(x.nan));
    if (!isa<lw::LoadOp>(op))
      continue;
    Value load = op.getResult(0);
    if (passthrough && load == passthrough->changedInput())
      ranges.assume(load,
                    passthrough->narrow(ranges.rangeOf(load), e.machine()));
    else if (llvm::is_contained(plan.deferredNaNs, load))
      ranges.assume(load, ranges.rangeOf(load).withNaN(NaNKind::Never));
  }
  return ranges;
}

Ending Planner::chooseEnding(Value stored, FloatRange range) {
  if (!e.onWormhole() || !range.mayBeNaN() || mayLoseNaNs(kernel))
    return Ending::Truncate;
  auto function = chosen.find(stored.getDefiningOp());
  if (function == chosen.end())
    return Ending::NormaliseAndAway;
  NaNResult nan = function->second.nan;
  if (nan == NaNResult::Lost || nan == NaNResult::Sturdy)
    return Ending::Truncate;
  // With several inputs, a NaN may ride in a plain factor instead.
  if (nan == NaNResult::Kept ||
      !llvm::hasSingleElement(kernel.getOps<lw::LoadOp>()))
    return Ending::NormaliseAndAway;
  return range.mayBeInfinite() ? Ending::Away : Ending::Leak;
}

/// Two factors with one recipe take half each, and so keep the same constants.
void Planner::giveGain(Operation *function, double gain) {
  plan.gains[function] = gain;
  for (Value factor : factorsOf(*function->user_begin()))
    if (Operation *twin = factor.getDefiningOp();
        twin != function && twin->hasOneUse() &&
        chosen.lookup(twin).takesGain &&
        chosen.lookup(twin).steps == chosen.lookup(function).steps)
      for (Operation *each : {function, twin})
        plan.gains[each] = std::sqrt(gain);
}

/// Looks for a factor of the stored value that can take the gain for free, and
/// that nothing else would see it in: a function, or else a constant.
void Planner::placeGain(lw::StoreOp store, FloatRange range) {
  if (!needsRounding(e, store) || range.fitsBf16)
    return;
  Ending ending = chooseEnding(store.getValue(), range);
  Operation *multiple = nullptr;
  SmallVector<Value> pending = {store.getValue()};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (!op->hasOneUse())
      continue;
    if (chosen.lookup(op).takesGain) {
      plan.endings[store] = ending;
      return giveGain(op, gainOf(ending));
    }
    if (isa<arith::MulFOp>(op) && constantOf(op->getOperand(1)))
      multiple = op;
    llvm::append_range(pending, factorsOf(op));
  }
  // A lone product stays correctly rounded.
  if (!multiple || (!passthrough && chosen.empty()))
    return;
  plan.endings[store] = ending;
  OpBuilder before(multiple);
  double scaled = *constantOf(multiple->getOperand(1)) * gainOf(ending);
  multiple->setOperand(
      1, arith::ConstantOp::create(before, multiple->getLoc(),
                                   before.getF32FloatAttr(scaled)));
}

SfpuPlan lanewise::planForSfpu(lw::KernelOp kernel, const RecipeBuilder &e,
                               const std::optional<Passthrough> &passthrough,
                               ChosenRecipes &chosen) {
  Planner planner{kernel, e, passthrough, chosen, SfpuPlan()};
  planner.shareRecipes();
  planner.planNaNs();
  RangeAnalysis ranges = planner.foreseeRanges();
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
    planner.placeGain(store, ranges.rangeOf(store.getValue()));
  return std::move(planner.plan);
}
