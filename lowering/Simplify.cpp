// Folds a body in one walk, and recognises the functions that it spells out.

#include "ir/Idioms.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Fold.h"
#include "lowering/Slopes.h"

namespace lanewise {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

static Value simplify(Operation *op, const RangeAnalysis &ranges) {
  // Constants go to the right, so that each pattern has one spelling.
  if (isa<arith::AddFOp, arith::MulFOp>(op) && constantOf(op->getOperand(0)))
    op->setOperands({op->getOperand(1), op->getOperand(0)});
  OpBuilder builder(op);
  if (Value folded = foldExactly(builder, op, ranges))
    return folded;
  return lw::recogniseFunction(op);
}

namespace {
struct Simplify : lanewise::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      if (lw::getTarget(kernel)) {
        recogniseSlopes(kernel);
        lw::canonicalizeOrder(kernel);
      }
      RangeAnalysis ranges;
      for (Operation &op : *kernel.getBody()) {
        Value simpler = simplify(&op, ranges);
        if (simpler)
          op.replaceAllUsesWith(ValueRange(simpler));
        ranges.visit(simpler ? simpler.getDefiningOp() : &op);
      }
      lw::canonicalizeOrder(kernel);
    }
  }
};
} // namespace
