#include "targets/nvptx/Peepholes.h"

#include "lowering/simt/ThreadBuilder.h"
#include "lowering/simt/ThreadFunction.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using simt::Int;

/// x < 0 ? -0 : x  ->  maximum(x, -0), which is one instruction here.
static Value rewrite(arith::SelectOp select) {
  auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!test || test.getPredicate() != arith::CmpFPredicate::OLT ||
      test.getLhs() != select.getFalseValue() ||
      !matchPattern(test.getRhs(), m_AnyZeroFloat()) ||
      !matchPattern(select.getTrueValue(), m_NegZeroFloat()))
    return {};
  simt::ThreadBuilder emit(select);
  return arith::MaximumFOp::create(emit, select.getFalseValue(),
                                   select.getTrueValue());
}

/// Compares 16-bit numbers in the upper half of a word. A multiplier can shift
/// every other one there.
static Value rewrite(arith::CmpIOp compare) {
  auto widened = compare.getLhs().getDefiningOp<arith::ExtUIOp>();
  if (compare.getPredicate() != arith::CmpIPredicate::sge || !widened ||
      simt::lengthOf(widened) < 2 ||
      !getElementTypeOrSelf(widened.getIn()).isInteger(16) ||
      !getElementTypeOrSelf(widened.getType()).isInteger(32))
    return {};
  simt::ThreadBuilder emit(compare);
  Int words = emit.reinterpret(widened.getIn(), emit.getI32Type());
  Int threshold = emit.wrap(compare.getRhs());
  Int raised = threshold.isSignedBelow(1 << 16).select(
      threshold.apply<arith::MaxSIOp>(0) << 16, threshold.like(UINT32_MAX));
  return arith::CmpIOp::create(emit, arith::CmpIPredicate::uge,
                               emit.interleave(words << 16, words & 0xffff0000),
                               raised);
}

void nvptx::applyPeepholes(Operation *function) {
  for (Operation &op : function->getRegion(0).getOps()) {
    Value better;
    if (auto select = dyn_cast<arith::SelectOp>(op))
      better = rewrite(select);
    else if (auto compare = dyn_cast<arith::CmpIOp>(op))
      better = rewrite(compare);
    if (better)
      op.getResult(0).replaceAllUsesWith(better);
  }
  simt::orderByDataflow(function);
}
