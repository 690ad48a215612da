#include "lowering/sfpu/Plan.h"

#include "ir/NaNFlow.h"
#include "lowering/Comparison.h"
#include "lowering/recipes/SfpuPowers.h"
#include "lowering/sfpu/NaNSources.h"
#include "lowering/sfpu/Reshape.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

/// The operands that scale the result of `op` when they are scaled.
static MutableArrayRef<OpOperand> factorsOf(Operation *op) {
  if (isa<arith::MulFOp, arith::NegFOp>(op))
    return op->getOpOperands();
  auto select = dyn_cast<arith::SelectOp>(op);
  if (select && matchPattern(select.getFalseValue(), m_AnyZeroFloat()))
    return select.getTrueValueMutable();
  return {};
}

static void setConstant(OpOperand &use, float number) {
  OpBuilder before(use.getOwner());
  use.set(arith::ConstantOp::create(before, use.getOwner()->getLoc(),
                                    before.getF32FloatAttr(number)));
}

/// What a function of one operand is computed from.
static Value argumentOf(Operation *function) {
  Operation *inner = function->getOperand(0).getDefiningOp();
  return isAbsorbed(inner) ? inner->getOperand(0) : function->getOperand(0);
}

namespace {
/// The uses of functions and constants that together scale a value.
using Takers = SmallVector<OpOperand *, 2>;

struct Planner {
  void shareRecipes();
  bool ridesInOtherFunction(Operation *function) const;
  void planNaNs();
  int costOfNaN(Operation *op) const;
  RangeAnalysis foreseeRanges();
  Ending chooseEnding(Value stored, const RangeAnalysis &ranges);
  void absorbScales();
  bool hasTwin(Operation *function) const;
  std::optional<Takers> findTakers(OpOperand &use, int depth = 4) const;
  void giveGain(Operation *function, double gain);
  void placeGain(lw::StoreOp store, const RangeAnalysis &ranges);

  lw::KernelOp kernel;
  const RecipeBuilder &e;
  const std::optional<Passthrough> &passthrough;
  ChosenRecipes &chosen;
  Premises premises;
  SfpuPlan plan;
};
} // namespace

/// Calls of one function share their constants if they share a recipe. And an
/// f32 quotient has all the steps of its divisor's reciprocal.
void Planner::shareRecipes() {
  auto isQuotient = llvm::IsaPred<arith::DivFOp, lw::RcpOp>;
  DenseSet<Value> exactDivisors;
  for (auto &[function, recipe] : chosen)
    if (isQuotient(function) && recipe.tier == Tier::Full)
      exactDivisors.insert(function->getOperands().back());
  for (auto &[function, recipe] : chosen)
    if (isQuotient(function) &&
        exactDivisors.contains(function->getOperands().back()))
      recipe = chooseRecipe(function, e.machine(), Accuracy::Accurate, 0);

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

/// Whether `function` is a gate whose other factor is a function of the same
/// value, and so NaN whenever it is.
bool Planner::ridesInOtherFunction(Operation *function) const {
  auto subjectOf = [](Operation *op) {
    auto multiple = argumentOf(op).getDefiningOp<arith::MulFOp>();
    return multiple && std::isnormal(constantOf(multiple.getRhs()).value_or(0))
               ? multiple.getLhs()
               : argumentOf(op);
  };
  return findGateArgument(function) &&
         llvm::any_of(function->user_begin()->getOperands(), [&](Value factor) {
           Operation *other = factor.getDefiningOp();
           return chosen.contains(other) && other->getNumOperands() == 1 &&
                  !findGateArgument(other) &&
                  subjectOf(other) == subjectOf(function);
         });
}

void Planner::planNaNs() {
  for (Operation *function : llvm::make_first_range(chosen))
    if (isa<arith::DivFOp>(function)
            ? lw::inheritsNaN(function->getOperand(0), function->getOperand(1))
            : function->getNumOperands() == 1 &&
                  (ridesInProduct(function, argumentOf(function)) ||
                   ridesInOtherFunction(function)))
      plan.ridingNaNs.insert(function);
  plan.deferredNaNs =
      findNaNSources(kernel, [&](Operation *op) { return costOfNaN(op); });
  if (passthrough)
    llvm::erase(plan.deferredNaNs, passthrough->changedInput());
}

int Planner::costOfNaN(Operation *op) const {
  // A select keeps the NaNs of its subject away from this op.
  if (Premise premise = premises.lookup(op);
      !premise.range.mayBeNaN() &&
      llvm::is_contained(op->getOperands(), premise.subject))
    return 0;
  if (std::optional<Comparison> test = isa<arith::CmpFOp>(op)
                                           ? Comparison::match(op->getResult(0))
                                           : std::nullopt;
      test && !test->onlyTestsNaN())
    return e.onWormhole();
  if (auto found = chosen.find(op); found != chosen.end()) {
    // Quotients to f32 accuracy test for it themselves.
    bool isTested =
        found->second.nan == NaNResult::Lost ||
        (isa<arith::DivFOp, lw::RcpOp>(op) && found->second.tier == Tier::Full);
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
    ranges.suppose(premises.lookup(&op));
    ranges.visit(&op);
    // A gate is zero only far below 0, so never meets an infinite factor.
    for (OpOperand &factor : factorsOf(&op))
      if (Operation *gate = factor.get().getDefiningOp();
          plan.ridingNaNs.contains(gate) && findGateArgument(gate) &&
          !ridesInOtherFunction(gate))
        if (FloatRange x = ranges.rangeOf(argumentOf(gate)); x.lo > -infinity)
          ranges.assume(op.getResult(0),
                        ranges.rangeOf(op.getResult(0)).withNaN(x.nan));
    for (Value result : op.getResults()) {
      FloatRange range = ranges.rangeOf(result);
      if (passthrough && result == passthrough->changedInput())
        ranges.assume(result, passthrough->narrow(range, e.machine()));
      else if (llvm::is_contained(plan.deferredNaNs, result))
        ranges.assume(result, range.withNaN(NaNKind::Never));
    }
  }
  ranges.suppose({});
  return ranges;
}

/// On Wormhole, a product with a constant above 1 leaves a NaN bare.
static bool hasBareNaNs(Value value, const RangeAnalysis &ranges) {
  auto isBare = [&](Value arm) {
    auto product = arm.getDefiningOp<arith::MulFOp>();
    return !ranges.rangeOf(arm).mayBeNaN() ||
           (product &&
            std::abs(constantOf(product.getRhs()).value_or(0)) * awayGain > 1);
  };
  auto select = value.getDefiningOp<arith::SelectOp>();
  return select
             ? isBare(select.getTrueValue()) && isBare(select.getFalseValue())
             : isBare(value);
}

Ending Planner::chooseEnding(Value stored, const RangeAnalysis &ranges) {
  FloatRange range = ranges.rangeOf(stored);
  if (!e.onWormhole() || !range.mayBeNaN() || mayLoseNaNs(kernel))
    return Ending::Truncate;
  auto function = chosen.find(stored.getDefiningOp());
  if (function == chosen.end())
    return hasBareNaNs(stored, ranges) ? Ending::Away
                                       : Ending::NormaliseAndAway;
  NaNResult nan = function->second.nan;
  if (nan == NaNResult::Lost || nan == NaNResult::Sturdy)
    return Ending::Truncate;
  // With several inputs, a NaN may ride in a plain factor instead.
  if (nan == NaNResult::Kept ||
      !llvm::hasSingleElement(kernel.getOps<lw::LoadOp>()))
    return Ending::NormaliseAndAway;
  return range.mayBeInfinite() ? Ending::Away : Ending::Leak;
}

/// Moves a function's constant factor into its recipe, where that is free.
void Planner::absorbScales() {
  for (arith::MulFOp product : kernel.getOps<arith::MulFOp>()) {
    Operation *function = product.getLhs().getDefiningOp();
    float scale = constantOf(product.getRhs()).value_or(0);
    if (chosen.lookup(function).takesScale && function->hasOneUse() &&
        std::abs(scale) > 0x1p-8 && std::abs(scale) < 0x1p8) {
      plan.gains[function] = scale;
      setConstant(product.getRhsMutable(), 1);
    }
  }
}

/// Two factors with one recipe take half each, and so keep the same constants.
void Planner::giveGain(Operation *function, double gain) {
  SmallVector<Operation *, 2> takers = {function};
  for (OpOperand &factor : factorsOf(*function->user_begin()))
    if (Operation *twin = factor.get().getDefiningOp();
        twin != function && twin->hasOneUse() &&
        chosen.lookup(twin).takesGain &&
        chosen.lookup(twin).steps == chosen.lookup(function).steps)
      takers.push_back(twin);
  for (Operation *taker : takers)
    plan.gains.try_emplace(taker, 1).first->second *=
        takers.size() == 1 ? gain : std::sqrt(gain);
}

/// Whether another function has the same recipe, and so the same constants.
bool Planner::hasTwin(Operation *function) const {
  return llvm::count_if(llvm::make_second_range(chosen), [&](auto &recipe) {
           return recipe.steps == chosen.lookup(function).steps;
         }) > 1;
}

/// Looks for a factor of a value that can take a gain for free, and that
/// nothing else would see it in: a function, or else a constant, or else one of
/// those in each arm of a select.
std::optional<Takers> Planner::findTakers(OpOperand &use, int depth) const {
  OpOperand *constant = nullptr, *twin = nullptr;
  arith::SelectOp select;
  SmallVector<OpOperand *> pending = {&use};
  while (!pending.empty()) {
    OpOperand *factor = pending.pop_back_val();
    Operation *op = factor->get().getDefiningOp();
    constant = constantOf(factor->get()) ? factor : constant;
    if (!op->hasOneUse())
      continue;
    if (chosen.lookup(op).takesGain && !hasTwin(op))
      return Takers{factor};
    twin = !twin && chosen.lookup(op).takesGain ? factor : twin;
    select = isa<arith::SelectOp>(op) ? cast<arith::SelectOp>(op) : select;
    llvm::append_range(pending, llvm::make_pointer_range(factorsOf(op)));
  }
  if (twin || constant)
    return Takers{twin ? twin : constant};
  if (!select || depth == 0)
    return std::nullopt;
  std::optional<Takers> first =
      findTakers(select.getTrueValueMutable(), depth - 1);
  std::optional<Takers> second =
      findTakers(select.getFalseValueMutable(), depth - 1);
  if (!first || !second)
    return std::nullopt;
  first->append(*second);
  return first;
}

void Planner::placeGain(lw::StoreOp store, const RangeAnalysis &ranges) {
  // A lone product or constant stays correctly rounded.
  if (!needsRounding(e, store) || ranges.rangeOf(store.getValue()).fitsBf16 ||
      (!passthrough && chosen.empty()) || constantOf(store.getValue()))
    return;
  std::optional<Takers> takers = findTakers(store.getValueMutable());
  if (!takers)
    return;
  Ending ending = plan.endings[store] = chooseEnding(store.getValue(), ranges);
  for (OpOperand *taker : *takers) {
    std::optional<float> constant = constantOf(taker->get());
    if (!constant) {
      giveGain(taker->get().getDefiningOp(), gainOf(ending));
      continue;
    }
    // An arm that only scales an input has its budget left for a constant that
    // loads in one cycle.
    Operation *arm = taker->getOwner();
    bool isSpare = isa<arith::MulFOp>(arm) && std::isnormal(*constant) &&
                   arm->getOperand(0).getDefiningOp<lw::LoadOp>() &&
                   *arm->user_begin() == store.getValue().getDefiningOp() &&
                   isa<arith::SelectOp>(*arm->user_begin());
    double scaled = *constant * gainOf(ending);
    setConstant(*taker, isSpare ? sfpu::shortened(scaled) : float(scaled));
  }
}

SfpuPlan lanewise::planForSfpu(lw::KernelOp kernel, const RecipeBuilder &e,
                               const std::optional<Passthrough> &passthrough,
                               ChosenRecipes &chosen) {
  Planner planner{kernel,    e, passthrough, chosen, findPremises(kernel),
                  SfpuPlan()};
  planner.plan.signTests = findSignTests(kernel);
  planner.shareRecipes();
  planner.planNaNs();
  RangeAnalysis ranges = planner.foreseeRanges();
  planner.absorbScales();
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
    planner.placeGain(store, ranges);
  return std::move(planner.plan);
}
