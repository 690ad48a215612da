// Finds the sums that can be formed in one pass with the reduction before them.
// This comes before the recipes, while an exponential is still one op.

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/Passes.h"

namespace lanewise::simt {
#define GEN_PASS_DEF_MARKRUNNINGSUMSPASS
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;

static Value skipDetach(Value value) {
  auto detach = value.getDefiningOp<lw::DetachOp>();
  return detach ? detach.getOperand() : value;
}

static bool reducesRow(Value total, Combiner combiner, Value operand) {
  auto op = skipDetach(total).getDefiningOp<lw::ReduceOp>();
  return op && op.getScope() == Scope::row() && op.getCombiner() == combiner &&
         skipDetach(op.getOperand()) == operand;
}

/// exp(v - max v)
static bool isShiftedExponential(Value value) {
  auto exp = value.getDefiningOp<math::ExpOp>();
  auto shift = exp ? exp.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  return shift && reducesRow(shift.getRhs(), Combiner::Max, shift.getLhs());
}

/// (v - sum v / count)^2
static bool isSquaredDeviation(Value value) {
  auto square = value.getDefiningOp<arith::MulFOp>();
  if (!square || square.getLhs() != square.getRhs())
    return false;
  auto deviation = square.getLhs().getDefiningOp<arith::SubFOp>();
  auto mean =
      deviation ? deviation.getRhs().getDefiningOp<arith::DivFOp>() : nullptr;
  auto count = mean ? mean.getRhs().getDefiningOp<lw::ReduceOp>() : nullptr;
  return count && count.isCount() && count.getScope() == Scope::row() &&
         reducesRow(mean.getLhs(), Combiner::Add, deviation.getLhs());
}

static void markRunningSums(lw::KernelOp kernel) {
  // What depends on a reduction, and what is a shifted exponential times
  // factors that do not.
  DenseSet<Value> reduced, scaled;
  for (Operation &op : kernel.getOps()) {
    if (op.getNumResults() != 1)
      continue;
    Value result = op.getResult(0);
    auto reduce = dyn_cast<lw::ReduceOp>(op);
    auto dependent = llvm::filter_to_vector(
        op.getOperands(), [&](Value each) { return reduced.contains(each); });
    if (!dependent.empty() || (reduce && !reduce.isCount()))
      reduced.insert(result);
    if (isShiftedExponential(result) ||
        (isa<arith::MulFOp, lw::TolerateOp>(op) && dependent.size() == 1 &&
         scaled.contains(dependent.front())))
      scaled.insert(result);
    if (reduce && reduce.getCombiner() == Combiner::Add &&
        reduce.getScope() == Scope::row())
      reduce.setRunning(scaled.contains(reduce.getOperand()) ||
                        isSquaredDeviation(reduce.getOperand()));
  }
}

namespace {
struct MarkRunningSums : simt::impl::MarkRunningSumsPassBase<MarkRunningSums> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      markRunningSums(kernel);
  }
};
} // namespace
