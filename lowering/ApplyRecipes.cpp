// Gives each function of a kernel the cheapest recipe that its uses allow, and
// leaves only ops that the target's back end takes.

#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/NaNSources.h"
#include "lowering/Passthrough.h"
#include "lowering/Precision.h"
#include "lowering/recipes/Recipe.h"
#include "lowering/recipes/Rounding.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

namespace lanewise {
#define GEN_PASS_DEF_APPLYRECIPESPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

static MachineKind machineOf(const Target &target) {
  if (target.family == TargetFamily::Tensix)
    return target.name == "wormhole" ? MachineKind::Wormhole
                                     : MachineKind::Blackhole;
  return target.family == TargetFamily::Cpu ? MachineKind::Portable
                                            : MachineKind::Gpu;
}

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

/// Whether the store is likely to go to the load's own cell of Dst.
static bool isReplacedBy(Value value, lw::StoreOp store) {
  auto load = value.getDefiningOp<lw::LoadOp>();
  Signature signature = load.getParentOp().getSignature();
  return load.getViewName() == signature.views.front().name &&
         load.getPart() == store.getPart() &&
         load.getView().type == store.getView().type &&
         store.getViewName() ==
             llvm::find_if(signature.views, std::mem_fn(&View::isWritten))
                 ->name;
}

namespace {
class KernelExpansion {
public:
  KernelExpansion(lw::KernelOp kernel, MachineKind machine)
      : kernel(kernel), builder(kernel.getLoc(), kernel.getContext()),
        e(builder, builder.getF32Type(), machine) {}

  void run();

private:
  void chooseRecipes();
  int costOfNaN(Operation *op) const;
  void planForSfpu();
  RangeAnalysis foreseeRanges() const;
  Ending chooseEnding(Value stored, FloatRange range) const;
  void placeGain(lw::StoreOp store, FloatRange range);
  void deferNaNs(Value load);
  void lower(lw::StoreOp store);
  void lower(Operation *op);
  Value expand(Operation *op);
  void raiseTailOf(Operation *function);
  void orderNaNsFirst(lw::ReduceOp reduce);
  void replace(Operation *op, Value replacement);

  lw::KernelOp kernel;
  ImplicitLocOpBuilder builder;
  RecipeBuilder e;
  DenseMap<Operation *, Recipe> chosen;
  std::optional<Passthrough> passthrough;
  /// The stores whose value has a gain, and the functions that apply one.
  DenseMap<Operation *, Ending> endings;
  DenseMap<Operation *, double> gains;
  /// The functions that may lose a NaN, since it rides in their other factor.
  DenseSet<Operation *> ridingNaNs;
  /// Each load that the body takes for a number, and the test for its NaNs.
  llvm::MapVector<Value, Value> deferredNaNs;
  /// For a product of a gate whose tail was raised, what brings it back.
  DenseMap<Operation *, Value> tailFactors;
};
} // namespace

void KernelExpansion::chooseRecipes() {
  Precision precision(kernel, e.machine());
  Accuracy accuracy = kernel.getOptions().accuracy;
  for (Operation &op : *kernel.getBody())
    if (isFunction(&op) && !isAbsorbed(&op))
      chosen[&op] =
          chooseRecipe(&op, e.machine(), accuracy, precision.toleranceOf(&op));
}

int KernelExpansion::costOfNaN(Operation *op) const {
  if (auto found = chosen.find(op); found != chosen.end()) {
    // Quotients and roots test for it themselves.
    bool isTested =
        found->second.nan == NaNResult::Lost ||
        isa<arith::DivFOp, lw::RcpOp, math::SqrtOp, math::RsqrtOp>(op);
    return ridingNaNs.contains(op) ? 0 : isTested ? cyclesOfNaNTest : 1;
  }
  if (!e.onWormhole() && isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return isa<arith::MaximumFOp>(op) ? 1 : 2;
  return isa<arith::MaximumFOp, arith::MinimumFOp, arith::CmpFOp>(op)
             ? cyclesOfNaNTest
             : 0;
}

/// The ranges that the body will have, once it takes some inputs for numbers.
RangeAnalysis KernelExpansion::foreseeRanges() const {
  RangeAnalysis ranges;
  for (Operation &op : *kernel->getRegion(0).begin()) {
    ranges.visit(&op);
    // A gate is zero only far below 0, so never meets an infinite factor.
    for (Value factor : factorsOf(&op))
      if (Operation *gate = factor.getDefiningOp();
          ridingNaNs.contains(gate) && findGateArgument(gate))
        if (FloatRange x = ranges.rangeOf(argumentOf(gate)); x.lo > -infinity)
          ranges.assume(op.getResult(0),
                        ranges.rangeOf(op.getResult(0)).withNaN(x.nan));
    if (!isa<lw::LoadOp>(op))
      continue;
    Value load = op.getResult(0);
    if (passthrough && load == passthrough->changedInput())
      ranges.assume(load,
                    passthrough->narrow(ranges.rangeOf(load), e.machine()));
    else if (deferredNaNs.contains(load))
      ranges.assume(load, ranges.rangeOf(load).withNaN(NaNKind::Never));
  }
  return ranges;
}

Ending KernelExpansion::chooseEnding(Value stored, FloatRange range) const {
  if (!e.onWormhole() || !range.mayBeNaN() || kernel->hasAttr("assume_finite"))
    return Ending::Truncate;
  auto function = chosen.find(stored.getDefiningOp());
  if (function == chosen.end())
    return Ending::NormaliseAndAway;
  NaNResult nan = function->second.nan;
  if (nan == NaNResult::Lost || nan == NaNResult::Sturdy)
    return Ending::Truncate;
  // With several inputs, a NaN may ride in a plain factor instead.
  if (nan == NaNResult::Kept ||
      !llvm::hasSingleElement(kernel->getRegion(0).getOps<lw::LoadOp>()))
    return Ending::NormaliseAndAway;
  return range.mayBeInfinite() ? Ending::Away : Ending::Leak;
}

/// Looks for a factor of the stored value that can take the gain for free, and
/// that nothing else would see it in: a function, or else a constant.
void KernelExpansion::placeGain(lw::StoreOp store, FloatRange range) {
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
      endings[store] = ending;
      gains[op] = gainOf(ending);
      return;
    }
    if (isa<arith::MulFOp>(op) && constantOf(op->getOperand(1)))
      multiple = op;
    llvm::append_range(pending, factorsOf(op));
  }
  // A lone product stays correctly rounded.
  if (!multiple || (!passthrough && chosen.empty()))
    return;
  endings[store] = ending;
  OpBuilder before(multiple);
  multiple->setOperand(
      1, arith::ConstantOp::create(
             before, multiple->getLoc(),
             before.getF32FloatAttr(*constantOf(multiple->getOperand(1)) *
                                    gainOf(ending))));
}

void KernelExpansion::deferNaNs(Value load) {
  builder.setInsertionPointAfterValue(load);
  deferredNaNs[load] = e.isNaN(load);
  e.assume(load, e.rangeOf(load).withNaN(NaNKind::Never));
}

void KernelExpansion::lower(lw::StoreOp store) {
  prepareStore(e, store, endings.lookup_or(store, Ending::Round));
  // A NaN may have either sign, so the test can come before a sign is set,
  // while |x| is still at hand.
  auto sign = store.getValue().getDefiningOp<math::CopySignOp>();
  Value value = sign ? sign.getLhs() : store.getValue();
  // The first input's test goes last, where it can be the store's own flag.
  for (auto [load, isNaN] : llvm::reverse(deferredNaNs))
    value = !sign && isReplacedBy(load, store)
                ? e.select(isNaN, load, value)
                : e.select(isNaN, quietNaN, value);
  value = sign ? e.copySign(value, sign.getRhs()) : value;
  store.getValueMutable().assign(passthrough ? passthrough->join(e, value)
                                             : value);
}

void KernelExpansion::lower(Operation *op) {
  Value result = op->getResult(0);
  if (Value factor = tailFactors.lookup(op))
    result.replaceAllUsesWith(
        e.mul(e.mul(op->getOperand(0), op->getOperand(1)), factor));
  else if (Value folded = e.fold(op); folded != result)
    result.replaceAllUsesWith(folded);
  else if (passthrough && result == passthrough->changedInput())
    e.assume(result, passthrough->narrow(e.rangeOf(result), e.machine()));
  else if (deferredNaNs.contains(result))
    deferNaNs(result);
  else if (Value replacement = expand(op))
    replace(op, replacement);
}

void KernelExpansion::raiseTailOf(Operation *function) {
  OpOperand *argument = findGateArgument(function);
  if (!argument || tailFactors.contains(*function->user_begin()))
    return;
  RaisedTail tail = raiseTail(e, argument->get());
  argument->set(tail.argument);
  tailFactors[*function->user_begin()] = tail.factor;
}

/// The SFPU compares bits, so a NaN wins only if it has the right sign.
void KernelExpansion::orderNaNsFirst(lw::ReduceOp reduce) {
  if (reduce.getCombiner() == Combiner::Add)
    return;
  Value x = reduce.getOperand();
  reduce.setOperand(e.select(
      e.isNaN(x), reduce.getCombiner() == Combiner::Max ? quietNaN : -quietNaN,
      x));
}

Value KernelExpansion::expand(Operation *op) {
  if (e.isUniform(op->getResult(0)))
    return {};
  if (auto stated = dyn_cast<lw::TolerateOp>(op))
    return stated.getOperand();
  if (auto reduce = dyn_cast<lw::ReduceOp>(op); reduce && e.onSfpu())
    orderNaNsFirst(reduce);
  if (auto round = dyn_cast<lw::RoundOp>(op))
    return expandRound(e, round);
  auto found = chosen.find(op);
  if (found == chosen.end())
    return expandElementary(e, op);
  if (found->second.tier == Tier::Full && !e.onSfpu())
    raiseTailOf(op);
  return applyRecipe(e, found->second, op, op->getOperands(),
                     gains.lookup_or(op, 1), !ridingNaNs.contains(op));
}

/// Bit tricks hide the range of a recipe's result, so it gets that of `op`.
void KernelExpansion::replace(Operation *op, Value replacement) {
  FloatRange range = e.rangeOf(op->getResult(0));
  // A guard puts a constant in the place of every NaN.
  if (auto found = chosen.find(op);
      found != chosen.end() && found->second.nan == NaNResult::Lost)
    range.nan = std::min(range.nan, NaNKind::Moved);
  e.assume(replacement, range);
  op->getResult(0).replaceAllUsesWith(replacement);
}

void KernelExpansion::planForSfpu() {
  for (auto &[function, recipe] : chosen)
    if (function->getNumOperands() == 1 &&
        ridesInProduct(function, argumentOf(function)))
      ridingNaNs.insert(function);
  for (Value load :
       findNaNSources(kernel, [&](Operation *op) { return costOfNaN(op); }))
    if (!passthrough || load != passthrough->changedInput())
      deferredNaNs[load] = {};
  RangeAnalysis ranges = foreseeRanges();
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
    placeGain(store, ranges.rangeOf(store.getValue()));
}

void KernelExpansion::run() {
  if (e.onSfpu())
    passthrough = Passthrough::split(kernel);
  chooseRecipes();
  if (e.onSfpu())
    planForSfpu();
  // The analyses are keyed by address, so nothing is erased until the end.
  for (Operation &op : llvm::make_early_inc_range(*kernel.getBody())) {
    builder.setInsertionPoint(&op);
    builder.setLoc(op.getLoc());
    if (auto store = dyn_cast<lw::StoreOp>(op))
      lower(store);
    else
      lower(&op);
  }
  lw::canonicalizeOrder(kernel);
}

namespace {
struct ApplyRecipes : lanewise::impl::ApplyRecipesPassBase<ApplyRecipes> {
  void runOnOperation() override {
    std::optional<Target> target = lw::getTarget(getOperation());
    if (!target) {
      getOperation().emitError(
          "recipes need a target; run lw-set-target first");
      return signalPassFailure();
    }
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      KernelExpansion(kernel, machineOf(*target)).run();
  }
};
} // namespace
