// Folds a body, recognises the functions that it spells out, and expands the
// powers that are cheaper as products or roots.

#include "ir/Idioms.h"
#include "ir/NaNFlow.h"
#include "ir/ShiftedExponentials.h"
#include "ir/Symbolic.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Passes.h"
#include "lowering/Comparison.h"
#include "lowering/Fold.h"
#include "lowering/Slopes.h"
#include "lowering/sfpu/Reshape.h"
#include "mlir/IR/Matchers.h"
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

/// Products for a small whole exponent, and a root too for a few halves.
/// Otherwise null.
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
  if (!llvm::is_contained({0.5F, 1.5F, 2.5F}, std::abs(*y)))
    return {};
  // Unlike a root, a power ignores the sign of -0 and of -infinity.
  x = lw::call<arith::SelectOp>(
      lw::compare(x, arith::CmpFPredicate::OEQ, -infinity),
      x.constant(infinity), 0 + x);
  if (*y < 0)
    return wholePower(lw::call<math::RsqrtOp>(x), static_cast<int>(-2 * *y))
        .value;
  return (lw::call<math::SqrtOp>(x) * wholePower(x, static_cast<int>(*y)))
      .value;
}

/// The derivative of max(x, c) is NaN where x is. A product needs no such
/// factor if its other one is NaN there anyway.
static void dropNeedlessNaNFactor(arith::MulFOp product) {
  for (unsigned index : {0, 1}) {
    auto factor = product.getOperand(index).getDefiningOp<arith::SelectOp>();
    std::optional<Comparison> test =
        factor && matchPattern(factor.getTrueValue(), m_NaNFloat())
            ? Comparison::match(factor.getCondition())
            : std::nullopt;
    if (test && test->outcomes == Comparison::Unordered &&
        lw::inheritsNaN(product.getOperand(1 - index), test->x))
      product.setOperand(index, factor.getFalseValue());
  }
}

static Value simplify(Operation *op, const RangeAnalysis &ranges) {
  if (auto product = dyn_cast<arith::MulFOp>(op))
    dropNeedlessNaNFactor(product);
  // Constants go to the right, so that each pattern has one spelling.
  if (isa<arith::AddFOp, arith::MulFOp>(op) && constantOf(op->getOperand(0)))
    op->setOperands({op->getOperand(1), op->getOperand(0)});
  OpBuilder builder(op);
  if (Value folded = foldExactly(builder, op, ranges))
    return folded;
  return lw::recogniseFunction(op);
}

/// Builds ops in the place of `op` that need a walk of their own, or gives
/// null.
static Value rewrite(Operation *op, const RangeAnalysis &) {
  if (auto power = dyn_cast<math::PowFOp>(op))
    return expandConstantPower(power);
  OpBuilder builder(op);
  std::optional<Comparison> merged = mergeComparisons(op);
  return merged ? merged->build(builder, op->getLoc()) : Value();
}

using Rewrite = function_ref<Value(Operation *, const RangeAnalysis &)>;

/// Folds the body, and applies `rewriteOp` until it finds nothing more.
static void simplifyBody(lw::KernelOp kernel, Rewrite rewriteOp) {
  for (bool isRewritten = true; std::exchange(isRewritten, false);) {
    Premises premises = findPremises(kernel);
    RangeAnalysis ranges;
    for (Operation &op : *kernel.getBody()) {
      ranges.suppose(premises.lookup(&op));
      Value simpler = simplify(&op, ranges);
      if (!simpler) {
        simpler = rewriteOp(&op, ranges);
        isRewritten |= bool(simpler);
      }
      // A value that has uses is known already, under its own premise.
      if (!simpler || simpler.use_empty())
        ranges.visit(simpler ? simpler.getDefiningOp() : &op);
      if (simpler)
        op.replaceAllUsesWith(ValueRange(simpler));
    }
    lw::canonicalizeOrder(kernel);
  }
}

/// These wait for the target, since they would hide functions and slopes.
static void simplifyFor(lw::KernelOp kernel, const Target &target) {
  bool hasErrorBudget =
      llvm::none_of(kernel.getOps<lw::StoreOp>(), [](lw::StoreOp store) {
        return store.getView().type == ElementType::F32;
      });
  bool isSfpu = target.family == TargetFamily::Tensix;
  simplifyBody(kernel, [&](Operation *op, const RangeAnalysis &ranges) {
    Value whole = hasErrorBudget ? lw::recogniseCancellation(op) : Value();
    return whole || !isSfpu ? whole : foldForSfpu(op, ranges);
  });
  if (isSfpu) {
    splitSumsBySign(kernel);
    simplifyBody(kernel, foldForSfpu);
    mergeScalings(kernel);
    sendNaNsToPlainArms(kernel);
  }
}

namespace {
struct Simplify : lanewise::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    StandardFloats standardFloats;
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      std::optional<Target> target = lw::getTarget(kernel);
      if (target) {
        for (lw::DetachOp detach : kernel.getOps<lw::DetachOp>())
          detach.replaceAllUsesWith(detach.getOperand());
        for (arith::SelectOp select : kernel.getOps<arith::SelectOp>())
          if (Value extremum = lw::matchTiedExtremum(select))
            select.replaceAllUsesWith(extremum);
        // Their sum is as accurate as f32 can hold it, whatever it is used for.
        lw::relaxShiftedExponentials(kernel, [](Operation *user) {
          auto reduce = dyn_cast<lw::ReduceOp>(user);
          return reduce && reduce.getCombiner() == Combiner::Add;
        });
        lw::canonicalizeOrder(kernel);
        recogniseSlopes(kernel);
        lw::canonicalizeOrder(kernel);
      }
      simplifyBody(kernel, rewrite);
      if (target)
        simplifyFor(kernel, *target);
    }
  }
};
} // namespace
