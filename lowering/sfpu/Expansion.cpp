#include "lowering/sfpu/Expansion.h"

#include "lowering/Comparison.h"
#include "lowering/sfpu/Plan.h"
#include "lowering/sfpu/Proof.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

/// Whether the store is likely to go to the load's own cell of Dst.
static bool isReplacedBy(Value value, lw::StoreOp store) {
  auto load = value.getDefiningOp<lw::LoadOp>();
  if (!load)
    return false;
  Signature signature = load.getParentOp().getSignature();
  return load.getViewName() == signature.views.front().name &&
         load.getPart() == store.getPart() &&
         load.getView().type == store.getView().type &&
         store.getViewName() ==
             llvm::find_if(signature.views, std::mem_fn(&View::isWritten))
                 ->name;
}

namespace {
class SfpuExpansion : public Expansion {
public:
  /// With `trial`, it takes those tolerances, and rounds no stored value.
  SfpuExpansion(lw::KernelOp kernel, MachineKind machine,
                const Tolerances *trial = nullptr)
      : Expansion(kernel, machine), trial(trial) {}

private:
  void chooseRecipes() override;
  Tolerances findTolerances(ArrayRef<Operation *> functions) override;
  void lowerStore(lw::StoreOp store) override;
  Value expand(Operation *op) override;
  Value expandFunction(Operation *function, const Recipe &recipe) override;

  Value testSign(const Comparison &test);
  void deferNaNs(Value source);
  void orderNaNsFirst(lw::ReduceOp reduce);

  const Tolerances *trial;
  /// A copy of the kernel from before the passthrough was split off.
  OwningOpRef<lw::KernelOp> original;
  SfpuPlan plan;
  std::optional<Passthrough> passthrough;
  /// Each value that the body assumes is not NaN, and the test that the stores
  /// make of it instead.
  llvm::MapVector<Value, Value> deferredNaNs;
};
} // namespace

Tolerances SfpuExpansion::findTolerances(ArrayRef<Operation *> functions) {
  if (trial)
    return *trial;
  Tolerances tolerances = Expansion::findTolerances(functions);
  if (kernel.getFast())
    return tolerances;
  return raiseByProof(*original, e.machine(), functions, tolerances,
                      [&](lw::KernelOp copy, const Tolerances &tried) {
                        SfpuExpansion(copy, e.machine(), &tried).run();
                      });
}

void SfpuExpansion::chooseRecipes() {
  original = trial ? nullptr : kernel.clone();
  passthrough = Passthrough::split(kernel);
  Expansion::chooseRecipes();
  plan = planForSfpu(kernel, e, passthrough, chosen);
  for (Value source : plan.deferredNaNs)
    deferredNaNs[source] = {};
}

void SfpuExpansion::deferNaNs(Value source) {
  builder.setInsertionPointAfterValue(source);
  deferredNaNs[source] = e.isNaN(source);
  e.assume(source, e.rangeOf(source).withNaN(NaNKind::Never));
}

/// The SFPU compares bits, so a NaN wins only if it has the right sign.
void SfpuExpansion::orderNaNsFirst(lw::ReduceOp reduce) {
  if (reduce.getCombiner() == Combiner::Add)
    return;
  Value x = reduce.getOperand();
  reduce.setOperand(e.select(
      e.isNaN(x), reduce.getCombiner() == Combiner::Max ? quietNaN : -quietNaN,
      x));
}

Value SfpuExpansion::testSign(const Comparison &test) {
  Value isBelow = e.rangeOf(test.x).mayBeNaN() ? e.isNegativeNumber(test.x)
                                               : e.hasSignBit(test.x);
  return test.holdsIf(Comparison::Less) ? isBelow : e.invert(isBelow);
}

Value SfpuExpansion::expandFunction(Operation *function, const Recipe &recipe) {
  double gain = plan.gains.lookup_or(function, 1);
  if (Value result = function->getResult(0); recipe.takesScale)
    e.assume(result, e.rangeOf(result) * FloatRange::between(gain, gain));
  return applyRecipe(e, recipe, function, function->getOperands(), gain,
                     !plan.ridingNaNs.contains(function));
}

Value SfpuExpansion::expand(Operation *op) {
  Value result = op->getResult(0);
  if (plan.signTests.contains(op))
    return testSign(*Comparison::match(result));
  if (passthrough && result == passthrough->changedInput())
    e.assume(result, passthrough->narrow(e.rangeOf(result), e.machine()));
  else if (deferredNaNs.contains(result))
    deferNaNs(result);
  else if (auto reduce = dyn_cast<lw::ReduceOp>(op))
    orderNaNsFirst(reduce);
  return Expansion::expand(op);
}

void SfpuExpansion::lowerStore(lw::StoreOp store) {
  Ending ending = plan.endings.lookup_or(store, Ending::Round);
  if (trial)
    store.getValueMutable().assign(
        e.mul(store.getValue(), float(1 / gainOf(ending))));
  else
    prepareStore(e, store, ending);
  // A NaN may have either sign, so the test can come before a sign is set,
  // while |x| is still at hand.
  auto sign = store.getValue().getDefiningOp<math::CopySignOp>();
  Value value = sign ? sign.getLhs() : store.getValue();
  // The first input's test goes last, where it can be the store's own flag.
  for (auto [source, isNaN] : llvm::reverse(deferredNaNs)) {
    assert(isNaN && "every source comes before the stores");
    value = !sign && isReplacedBy(source, store)
                ? e.select(isNaN, source, value)
                : e.select(isNaN, quietNaN, value);
  }
  value = sign ? e.copySign(value, sign.getRhs()) : value;
  store.getValueMutable().assign(passthrough ? passthrough->join(e, value)
                                             : value);
}

void lanewise::expandForSfpu(lw::KernelOp kernel, MachineKind machine) {
  assert(isSfpu(machine) && "only the SFPU has a Dst to plan for");
  SfpuExpansion(kernel, machine).run();
}
