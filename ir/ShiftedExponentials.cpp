#include "ir/ShiftedExponentials.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

/// The cheap recipe's error at the far end of its range is below this.
static constexpr float relativeError = 0x1p-15F;

static bool isShiftedByMaximum(Value value) {
  auto difference = value.getDefiningOp<arith::SubFOp>();
  if (!difference)
    return false;
  Value shift = difference.getRhs();
  if (auto detach = shift.getDefiningOp<DetachOp>())
    shift = detach.getOperand();
  auto maximum = shift.getDefiningOp<ReduceOp>();
  return maximum && maximum.getCombiner() == Combiner::Max &&
         maximum.getOperand() == difference.getLhs();
}

void lw::relaxShiftedExponentials(KernelOp kernel,
                                  function_ref<bool(Operation *)> canBear) {
  for (math::ExpOp exp : kernel.getOps<math::ExpOp>()) {
    if (!isShiftedByMaximum(exp.getOperand()))
      continue;
    OpBuilder builder(exp->getNextNode());
    auto relaxed = TolerateOp::create(builder, exp.getLoc(), exp,
                                      builder.getF32FloatAttr(relativeError));
    exp->replaceUsesWithIf(relaxed, [&](OpOperand &use) {
      return !isa<TolerateOp>(use.getOwner()) && canBear(use.getOwner());
    });
  }
}
