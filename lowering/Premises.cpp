#include "lowering/Premises.h"

#include "lowering/Comparison.h"

using namespace mlir;
using namespace lanewise;

/// The premise under which `use` matters, given that of its op.
static Premise premiseOfUse(OpOperand &use, Premise outer) {
  // A reduction hands its operand to other columns.
  if (isa<lw::ReduceOp>(use.getOwner()))
    return {};
  auto select = dyn_cast<arith::SelectOp>(use.getOwner());
  std::optional<Comparison> test =
      select && use.getOperandNumber() > 0
          ? Comparison::match(select.getCondition())
          : std::nullopt;
  if (!test)
    return outer;
  FloatRange range =
      (use.getOperandNumber() == 1 ? *test : test->inverted()).range();
  return {test->x,
          outer.subject == test->x ? narrowed(range, outer.range) : range};
}

Premises lanewise::findPremises(lw::KernelOp kernel) {
  Premises premises;
  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    Premise own = premises.lookup(&op);
    for (OpOperand &use : op.getOpOperands()) {
      Premise added = premiseOfUse(use, own);
      Premise &all =
          premises.try_emplace(use.get().getDefiningOp(), added).first->second;
      all = all.subject == added.subject
                ? Premise{all.subject, join(all.range, added.range)}
                : Premise();
    }
  }
  return premises;
}
