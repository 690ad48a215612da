#include "lowering/NaNSources.h"

#include "ir/NaNFlow.h"
#include "lowering/recipes/Recipe.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// One bit for each load. Loads past the last bit are not followed.
using LoadSet = uint64_t;
static constexpr unsigned maxLoads = 64;

static bool needsGuard(Operation *op) {
  return recipes::isFunction(op) ||
         isa<arith::MinimumFOp, arith::MaximumFOp, arith::CmpFOp>(op);
}

namespace {
/// For each value, the loads whose NaN is certain to make it NaN.
class Poisoning {
public:
  LoadSet of(Value value) const { return sets.lookup(value); }

  LoadSet ofAnyOperand(Operation *op) const {
    LoadSet any = 0;
    for (Value operand : op->getOperands())
      any |= of(operand);
    return any;
  }

  void visit(Operation *op) {
    if (isa<lw::LoadOp>(op) && loads.size() < maxLoads) {
      sets[op->getResult(0)] = LoadSet{1} << loads.size();
      loads.push_back(op->getResult(0));
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      sets[select] = ofSelect(select);
    } else if (lw::passesNaNOn(op)) {
      sets[op->getResult(0)] = ofAnyOperand(op);
    }
  }

  SmallVector<Value> loads;

private:
  LoadSet ofSelect(arith::SelectOp select) const {
    auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
    bool isGuard = test && test.getPredicate() == arith::CmpFPredicate::UNO &&
                   matchPattern(select.getTrueValue(), m_NaNFloat());
    if (isGuard)
      return ofAnyOperand(test) | of(select.getFalseValue());
    return of(select.getTrueValue()) & of(select.getFalseValue());
  }

  DenseMap<Value, LoadSet> sets;
};
} // namespace

SmallVector<Value> lanewise::findNaNSources(lw::KernelOp kernel) {
  // A load's NaN must then reach the other columns too.
  if (!kernel.getOps<lw::ReduceOp>().empty())
    return {};
  Poisoning poisoning;
  LoadSet guarded = 0, inEveryStore = ~LoadSet{0};
  for (Operation &op : *kernel.getBody()) {
    poisoning.visit(&op);
    if (needsGuard(&op))
      guarded |= poisoning.ofAnyOperand(&op);
    if (isa<lw::StoreOp>(op))
      inEveryStore &= poisoning.ofAnyOperand(&op);
  }
  SmallVector<Value> sources;
  for (auto [bit, load] : llvm::enumerate(poisoning.loads))
    if ((guarded & inEveryStore) >> bit & 1)
      sources.push_back(load);
  return sources;
}
