// Folds a body, recognises the functions that it spells out, and expands the
// powers that are cheaper as products or roots.

#include "ir/Idioms.h"
#include "ir/ShiftedExponentials.h"
#include "ir/Symbolic.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Fold.h"
#include "lowering/Slopes.h"
#include "support/FloatEnvironment.h"

#include <cmath>

namespace lanewise {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

static lw::Symbolic wholePower(lw::Symbolic x, int exponent) {
  if (exponent < 0)
    return wholePower(lw::call<lw::RcpOp>(x), -exponent);
  if (exponent < 2)
    return exponent == 0 ? x.constant(1) : x;
  lw::Symbolic half = wholePower(x, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * x;
}

/// Products for a small whole exponent, and a root for a half. Otherwise null.
static Value expandConstantPower(math::PowFOp power) {
  // The slope of x^-16 needs x^-17.
  constexpr float mostFactors = 17;
  std::optional<float> y = constantOf(power.getRhs());
  if (!y)
    return {};
  ImplicitLocOpBuilder builder(power.getLoc(), power);
  lw::Symbolic x = {&builder, power.getLhs()};
  if (std::abs(*y) <= mostFactors && *y == std::trunc(*y))
    return wholePower(x, static_cast<int>(*y)).value;
  if (std::abs(*y) != 0.5F)
    return {};
  // Unlike a root, a power ignores the sign of -0 and of -infinity.
  x = lw::call<arith::SelectOp>(
      lw::compare(x, arith::CmpFPredicate::OEQ, -infinity),
      x.constant(infinity), 0 + x);
  return (*y > 0 ? lw::call<math::SqrtOp>(x) : lw::call<math::RsqrtOp>(x))
      .value;
}

static Value simplify(Operation *op, const RangeAnalysis &ranges) {
  // Constants go to the right, so that each pattern has one spelling.
  if (isa<arith::AddFOp, arith::MulFOp>(op) && constantOf(op->getOperand(0)))
    op->setOperands({op->getOperand(1), op->getOperand(0)});
  OpBuilder builder(op);
  if (Value folded = foldExactly(builder, op, ranges))
    return folded;
  return lw::recogniseFunction(op);
}

/// Tells whether it expanded a power, whose steps then need a walk of their
/// own.
static bool simplifyBody(lw::KernelOp kernel) {
  RangeAnalysis ranges;
  bool expandedPower = false;
  for (Operation &op : *kernel.getBody()) {
    Value simpler = simplify(&op, ranges);
    if (auto power = dyn_cast<math::PowFOp>(op); power && !simpler) {
      simpler = expandConstantPower(power);
      expandedPower |= bool(simpler);
    }
    if (simpler)
      op.replaceAllUsesWith(ValueRange(simpler));
    ranges.visit(simpler ? simpler.getDefiningOp() : &op);
  }
  lw::canonicalizeOrder(kernel);
  return expandedPower;
}

namespace {
struct Simplify : lanewise::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    StandardFloats standardFloats;
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      if (lw::getTarget(kernel)) {
        for (lw::DetachOp detach : kernel.getOps<lw::DetachOp>())
          detach.replaceAllUsesWith(detach.getOperand());
        // Their sum is as accurate as f32 can hold it, whatever it is used for.
        lw::relaxShiftedExponentials(kernel, [](Operation *user) {
          auto reduce = dyn_cast<lw::ReduceOp>(user);
          return reduce && reduce.getCombiner() == Combiner::Add;
        });
        lw::canonicalizeOrder(kernel);
        recogniseSlopes(kernel);
        lw::canonicalizeOrder(kernel);
      }
      while (simplifyBody(kernel))
        continue;
    }
  }
};
} // namespace
