// Folds a body in one walk, and turns the usual spellings of sigmoid and SiLU
// into the whole functions, whose recipes are cheaper than their parts'.

#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Fold.h"

namespace lanewise {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// The op that defines `value`, if nothing else would keep it alive.
template <typename Op>
static Op soleUseOf(Value value) {
  return value.hasOneUse() ? value.getDefiningOp<Op>() : Op();
}

/// x, if `value` is -x or x * -1.
static Value matchNegation(Value value) {
  if (auto negation = value.getDefiningOp<arith::NegFOp>())
    return negation.getOperand();
  auto product = value.getDefiningOp<arith::MulFOp>();
  return product && constantOf(product.getRhs()) == -1.0F ? product.getLhs()
                                                          : Value();
}

/// x, if `value` is exp(-x) + 1.
static Value matchLogisticDenominator(Value value) {
  auto sum = soleUseOf<arith::AddFOp>(value);
  if (!sum || constantOf(sum.getRhs()) != 1.0F)
    return {};
  auto exponential = soleUseOf<math::ExpOp>(sum.getLhs());
  return exponential ? matchNegation(exponential.getOperand()) : Value();
}

/// 1 / (exp(-x) + 1) -> sigmoid(x)
/// x / (exp(-x) + 1) -> silu(x)
static Value recogniseQuotient(OpBuilder &builder, Operation *op) {
  Value x = matchLogisticDenominator(op->getOperands().back());
  if (!x)
    return {};
  if (isa<lw::RcpOp>(op) || constantOf(op->getOperand(0)) == 1.0F)
    return lw::SigmoidOp::create(builder, op->getLoc(), x);
  if (op->getOperand(0) == x)
    return lw::SiluOp::create(builder, op->getLoc(), x);
  return {};
}

/// x * sigmoid(x) -> silu(x)
static Value recogniseProduct(OpBuilder &builder, Operation *op) {
  for (unsigned index : {0, 1}) {
    Value x = op->getOperand(index);
    auto gate = soleUseOf<lw::SigmoidOp>(op->getOperand(1 - index));
    if (gate && gate.getOperand() == x)
      return lw::SiluOp::create(builder, op->getLoc(), x);
  }
  return {};
}

static Value simplify(Operation *op, const RangeAnalysis &ranges) {
  // Constants go to the right, so that each pattern has one spelling.
  if (isa<arith::AddFOp, arith::MulFOp>(op) && constantOf(op->getOperand(0)))
    op->setOperands({op->getOperand(1), op->getOperand(0)});
  OpBuilder builder(op);
  if (Value folded = foldExactly(builder, op, ranges))
    return folded;
  if (isa<arith::MulFOp>(op))
    return recogniseProduct(builder, op);
  if (isa<arith::DivFOp, lw::RcpOp>(op))
    return recogniseQuotient(builder, op);
  return {};
}

namespace {
struct Simplify : lanewise::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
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
