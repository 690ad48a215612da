// Gives each function of a kernel the cheapest recipe that its uses allow, and
// leaves only ops that the target's back end takes.

#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Precision.h"
#include "lowering/SfpuPlan.h"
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
  ChosenRecipes chosen;
  SfpuPlan plan;
  std::optional<Passthrough> passthrough;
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

void KernelExpansion::deferNaNs(Value load) {
  builder.setInsertionPointAfterValue(load);
  deferredNaNs[load] = e.isNaN(load);
  e.assume(load, e.rangeOf(load).withNaN(NaNKind::Never));
}

void KernelExpansion::lower(lw::StoreOp store) {
  prepareStore(e, store, plan.endings.lookup_or(store, Ending::Round));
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
                     plan.gains.lookup_or(op, 1),
                     !plan.ridingNaNs.contains(op));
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

void KernelExpansion::run() {
  if (e.onSfpu())
    passthrough = Passthrough::split(kernel);
  chooseRecipes();
  if (e.onSfpu())
    plan = planForSfpu(kernel, e, passthrough, chosen);
  for (Value load : plan.deferredNaNs)
    deferredNaNs[load] = {};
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
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      if (!target) {
        getOperation().emitError(
            "recipes need a target; run lw-set-target first");
        return signalPassFailure();
      }
      KernelExpansion(kernel, machineOf(*target)).run();
    }
  }
};
} // namespace
