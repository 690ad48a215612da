// Gives each function of a kernel the cheapest recipe that its uses allow, and
// leaves only ops that the target's back end takes.

#include "lanewise/lowering/Passes.h"
#include "lowering/Expansion.h"
#include "lowering/recipes/Rounding.h"
#include "lowering/sfpu/Expansion.h"
#include "support/FloatEnvironment.h"

namespace lanewise {
#define GEN_PASS_DEF_APPLYRECIPESPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

namespace {
/// GPUs and the CPU keep small results, so a gate such as sigmoid(x) must not
/// underflow before its product with x does.
class IeeeExpansion : public Expansion {
public:
  using Expansion::Expansion;

private:
  void lowerStore(lw::StoreOp store) override {
    prepareStore(e, store, Ending::Round);
  }
  void lower(Operation *op) override;
  Value expandFunction(Operation *function, const Recipe &recipe) override;

  /// Each product whose gate was made too large, and the factor that undoes it.
  DenseMap<Operation *, Value> tailFactors;
};
} // namespace

void IeeeExpansion::lower(Operation *op) {
  if (Value factor = tailFactors.lookup(op))
    op->getResult(0).replaceAllUsesWith(
        e.mul(e.mul(op->getOperand(0), op->getOperand(1)), factor));
  else
    Expansion::lower(op);
}

Value IeeeExpansion::expandFunction(Operation *function, const Recipe &recipe) {
  OpOperand *argument =
      recipe.tier == Tier::Full ? findGateArgument(function) : nullptr;
  if (argument && !tailFactors.contains(*function->user_begin())) {
    RaisedTail tail = raiseTail(e, argument->get());
    argument->set(tail.argument);
    tailFactors[*function->user_begin()] = tail.factor;
  }
  return applyRecipe(e, recipe, function, function->getOperands());
}

static MachineKind machineOf(const Target &target) {
  if (target.family == TargetFamily::Tensix)
    return target.name == "wormhole" ? MachineKind::Wormhole
                                     : MachineKind::Blackhole;
  return target.family == TargetFamily::Cpu ? MachineKind::Cpu
                                            : MachineKind::Gpu;
}

namespace {
struct ApplyRecipes : lanewise::impl::ApplyRecipesPassBase<ApplyRecipes> {
  void runOnOperation() override {
    StandardFloats standardFloats;
    std::optional<Target> target = lw::getTarget(getOperation());
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      if (!target) {
        getOperation().emitError(
            "recipes need a target; run lw-set-target first");
        return signalPassFailure();
      }
      if (MachineKind machine = machineOf(*target); isSfpu(machine))
        expandForSfpu(kernel, machine);
      else
        IeeeExpansion(kernel, machine).run();
    }
  }
};
} // namespace
