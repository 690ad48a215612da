// The range of each op's result. A function's range is coarse enough to hold
// for every one of its recipes.

#include "lowering/RangeAnalysis.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace lanewise;

std::optional<float> lanewise::constantOf(Value value) {
  APFloat constant(0.0F);
  if (!getElementTypeOrSelf(value).isF32() ||
      !matchPattern(value, m_ConstantFloat(&constant)))
    return std::nullopt;
  return constant.convertToFloat();
}

static Range rangeOfLoad(lw::LoadOp load) {
  ElementType type = load.getView().type;
  bool isBf16 = type == ElementType::BF16;
  if (!load.getParentOp().getAssumeFinite())
    return {-infinity, infinity, isBf16 ? NaNKind::Moved : NaNKind::Any,
            isBf16};
  float largest = APFloat::getLargest(*floatSemantics(type)).convertToFloat();
  return {-largest, largest, NaNKind::Never, isBf16};
}

static Range rangeOfScalar(const Scalar &scalar) {
  return Range::between(std::max<double>(scalar.min, -largestFloat),
                        std::min<double>(scalar.max, largestFloat));
}

/// Allows for any recipe's relative error, and for tiny results that vanish.
static Range approximately(const Range &exact) {
  constexpr float tiny = 0x1p-110;
  Range result = exact * Range::between(0.875, 1.125);
  result.lo = result.lo > 0 && result.lo < tiny ? 0 : result.lo;
  result.hi = result.hi < 0 && result.hi > -tiny ? 0 : result.hi;
  return result;
}

static Range powerOfTwo(const Range &x, double scale) {
  auto power = [](double exponent) {
    return std::ldexp(1.0,
                      static_cast<int>(std::clamp(exponent, -200.0, 200.0)));
  };
  return approximately(Range::between(power(std::floor(x.lo * scale)),
                                      power(std::ceil(x.hi * scale)), x.nan));
}

static Range squareRoot(const Range &x) {
  return approximately(Range::between(std::sqrt(std::max(x.lo, 0.0F)),
                                      std::sqrt(std::max(x.hi, 0.0F)),
                                      propagateNaN(x.nan, x.nan, x.lo < 0)));
}

static Range logarithm(const Range &x) {
  return {x.lo > 0 ? -104 : -infinity, x.hi < infinity ? 89 : infinity,
          propagateNaN(x.nan, x.nan, x.lo < 0)};
}

/// A function from `lowest` to `highest` whose result has the sign of x.
static Range withSignOf(const Range &x, float lowest, float highest) {
  return {x.lo < 0 ? lowest : 0, x.hi > 0 ? highest : 0, x.nan};
}

static Range rangeOfFunction(Operation *op, Range x) {
  constexpr double log2e = std::numbers::log2e;
  x.nan = propagateNaN(x.nan, x.nan, /*invalid=*/false);
  return llvm::TypeSwitch<Operation *, Range>(op)
      .Case([&](math::ExpOp) { return powerOfTwo(x, log2e); })
      .Case([&](math::Exp2Op) { return powerOfTwo(x, 1); })
      .Case([&](math::ExpM1Op) {
        return withSignOf(x, -1, powerOfTwo(x, log2e).hi);
      })
      .Case([&](math::LogOp) { return logarithm(x); })
      .Case([&](math::Log1pOp) { return logarithm(x + Range::of(1)); })
      .Case([&](math::SqrtOp) { return squareRoot(x); })
      .Case([&](math::RsqrtOp) {
        return approximately(Range::of(1) / squareRoot(x));
      })
      .Case([&](lw::RcpOp) { return approximately(Range::of(1) / x); })
      .Case<math::TanhOp, math::ErfOp>(
          [&](auto) { return withSignOf(x, -1, 1); })
      .Case([&](math::ErfcOp) { return Range{0, 2, x.nan}; })
      .Case([&](lw::SigmoidOp) { return Range{0, 1, x.nan}; })
      .Case<lw::SiluOp, lw::GeluOp, lw::GeluTanhOp>(
          [&](auto) { return approximately(withSignOf(x, -0.5, x.hi)); })
      .Case([&](lw::SoftplusOp) {
        return approximately(
            Range::between(0, std::max(x.hi, 0.0F) + 1.0, x.nan));
      })
      .Default([](Operation *) { return Range(); });
}

/// The larger of a and b, by an op that may pass over a NaN.
static Range maximumOfNumbers(const Range &a, const Range &b) {
  Range result = maximum(a, b);
  if (a.mayBeNaN())
    result.lo = std::min(result.lo, b.lo);
  if (b.mayBeNaN())
    result.lo = std::min(result.lo, a.lo);
  return result;
}

static Range roundedToBf16(const Range &x) {
  Range result = x * Range::between(1 - 0x1p-8, 1 + 0x1p-8);
  // A subnormal bf16 has fewer bits.
  result.lo = result.lo < 0 ? std::min(result.lo, -smallestNormal) : result.lo;
  result.hi = result.hi > 0 ? std::max(result.hi, smallestNormal) : result.hi;
  return {result.lo, result.hi, std::min(x.nan, NaNKind::Moved), true};
}

Range RangeAnalysis::evaluate(Operation *op) const {
  auto operand = [&](unsigned index) {
    return index < op->getNumOperands() ? rangeOf(op->getOperand(index))
                                        : Range();
  };
  Range a = operand(0), b = operand(1), c = operand(2);
  auto product = [&] {
    return op->getOperand(0) == op->getOperand(1) ? square(a) : a * b;
  };
  // maxnumf gives NaN only if both operands are.
  NaNKind ifBothNaN =
      a.mayBeNaN() && b.mayBeNaN() ? std::max(a.nan, b.nan) : NaNKind::Never;
  return llvm::TypeSwitch<Operation *, Range>(op)
      .Case([](lw::LoadOp load) { return rangeOfLoad(load); })
      .Case([](lw::ScalarOp read) { return rangeOfScalar(read.getScalar()); })
      .Case([](arith::SIToFPOp) { return Range::between(-0x1p31, 0x1p31); })
      .Case([&](lw::RoundOp) { return roundedToBf16(a); })
      .Case([&](arith::NegFOp) { return -a; })
      .Case([&](arith::AddFOp) { return a + b; })
      .Case([&](arith::SubFOp) { return a + -b; })
      .Case([&](arith::MulFOp) { return product(); })
      .Case([&](math::FmaOp) { return product() + c; })
      .Case([&](arith::DivFOp) { return approximately(a / b); })
      .Case([&](math::AbsFOp) { return magnitude(a); })
      .Case([&](math::CopySignOp) { return join(a, -a); })
      .Case([&](arith::SelectOp) { return join(b, c); })
      .Case([&](arith::MaximumFOp) { return maximum(a, b); })
      .Case([&](arith::MinimumFOp) { return minimum(a, b); })
      .Case([&](lw::OrderedMaxOp) { return maximumOfNumbers(a, b); })
      .Case([&](lw::OrderedMinOp) { return -maximumOfNumbers(-a, -b); })
      .Case([&](arith::MaxNumFOp) {
        return maximumOfNumbers(a, b).withNaN(ifBothNaN);
      })
      .Case([&](arith::MinNumFOp) {
        return -maximumOfNumbers(-a, -b).withNaN(ifBothNaN);
      })
      .Default([&](Operation *) { return rangeOfFunction(op, a); });
}

RangeAnalysis::RangeAnalysis(lw::KernelOp kernel) {
  for (Operation &op : *kernel.getBody())
    visit(&op);
}

void RangeAnalysis::visit(Operation *op) {
  if (op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  std::optional<float> constant = constantOf(op->getResult(0));
  assume(op->getResult(0), constant ? Range::of(*constant) : evaluate(op));
}
