// Places multiply-adds, so that no back end decides for itself where to round.
//
//   a * b + c -> fma(a, b, c)
//   a * b - c -> fma(a, b, -c)
//   c - a * b -> fma(a, -b, c)

#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Fold.h"
#include "lowering/Uniformity.h"

namespace lanewise {
#define GEN_PASS_DEF_FUSEMULTIPLYADDPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

static Value negate(OpBuilder &builder, Value value) {
  auto negation = arith::NegFOp::create(builder, value.getLoc(), value);
  Value folded = foldExactly(builder, negation, RangeAnalysis());
  return folded ? folded : negation;
}

/// Tries the right operand first: that of a running sum is the newest product.
static void fuse(Operation *sum, const Uniformity &uniformity) {
  for (unsigned index : {1, 0}) {
    auto product = sum->getOperand(index).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse() || uniformity.isUniform(product))
      continue;
    OpBuilder builder(sum);
    Value factor = product.getRhs(), addend = sum->getOperand(1 - index);
    if (isa<arith::SubFOp>(sum)) {
      Value &subtracted = index == 1 ? factor : addend;
      subtracted = negate(builder, subtracted);
    }
    sum->replaceAllUsesWith(math::FmaOp::create(
        builder, sum->getLoc(), product.getLhs(), factor, addend));
    return;
  }
}

namespace {
struct FuseMultiplyAdd
    : lanewise::impl::FuseMultiplyAddPassBase<FuseMultiplyAdd> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      Uniformity uniformity(kernel);
      for (Operation &op : *kernel.getBody())
        if (isa<arith::AddFOp, arith::SubFOp>(op))
          fuse(&op, uniformity);
      lw::canonicalizeOrder(kernel);
    }
  }
};
} // namespace
