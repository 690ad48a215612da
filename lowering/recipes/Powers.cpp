// x^y, with C's special cases. lw-simplify has already replaced the powers that
// are cheaper as products or roots.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

/// Rounding y log(size) would cost up to 128 ULP. With size = 2^n * m, the
/// whole part of the result's exponent leaves y * n before that product is
/// rounded.
static Value exactPower(RecipeBuilder &e, Value size, Value y) {
  // Beyond this, every size but 1 gives zero or infinity.
  constexpr float saturated = 0x1p40;
  y = e.atMost(e.atLeast(y, -saturated), saturated);
  SplitLogarithm log = splitLogarithm(e, size);
  Value tail = e.mul(y, log.rest);
  return powerOfTwo(e, e.fma(tail, log2e, e.mul(y, log.n)), [&](Value whole) {
    if (!e.onSfpu())
      return e.fma(e.fma(y, log.n, e.neg(whole)), ln2, tail);
    // The SFPU cuts a product short, so each factor of n has at most 16 bits.
    Value high = e.value(e.onBits<arith::AndIOp>(y, 0xffffff00U));
    Value rest = e.fma(e.sub(y, high), log.n, e.fma(high, log.n, e.neg(whole)));
    return e.fma(rest, ln2, tail);
  });
}

template <UnarySteps Exponential>
static Value narrowPower(RecipeBuilder &e, Value size, Value y) {
  Value t = e.mul(logarithm(e, size), y);
  // Wherever t is NaN, the result is replaced.
  e.assume(t, e.rangeOf(t).withNaN(NaNKind::Never));
  return e.select(e.equal(size, e.value(1.0F)), 1.0F,
                  e.isFast() ? exponential(e, t) : Exponential(e, t));
}

static Value isWhole(RecipeBuilder &e, Value size) {
  return e.equal(roundSize(e, size), size);
}

/// `OfSize` gives |x|^y for numbers, where y is not 0.
template <BinarySteps OfSize>
static Value power(RecipeBuilder &e, Value x, Value y) {
  Value size = e.abs(x), degree = e.abs(y);
  Value result = OfSize(e, size, y);
  Value isEven = isWhole(e, e.mul(degree, 0.5F));
  Value hasNoRoot =
      e.both(e.less(x, 0.0F), e.invert(e.less(largestFloat, size)));
  result = e.select(isWhole(e, degree),
                    e.select(isEven, result, e.copySign(result, x)),
                    e.select(hasNoRoot, quietNaN, result));
  // 1^y and x^0 are 1 even for NaN.
  result =
      e.select(e.isNaN(y), e.select(e.equal(x, e.value(1.0F)), 1.0F, quietNaN),
               e.keepNaN(x, result));
  return e.select(e.equal(y, e.value(0.0F)), 1.0F, result);
}

/// For a small y that is not whole. The logarithm then has every special case
/// but that of -infinity, and a short polynomial serves it.
static Value fractionalPower(RecipeBuilder &e, Value x, Value y) {
  if (e.rangeOf(x).lo == -infinity)
    x = e.select(e.isZero(e.onBits<arith::XOrIOp>(x, e.value(-infinity))),
                 infinity, x);
  Value log = narrowLogarithm(e, x);
  Value result = exponential(e, e.mul(e.onSfpu() ? log : e.keepNaN(x, log), y));
  return e.onSfpu() && e.isFast() ? e.keepNaN(log, result) : result;
}

RecipeSet recipesOf(math::PowFOp op) {
  Recipe full = unguarded(power<exactPower>, 0, NaNResult::Sturdy);
  if (float y = constantOf(op.getRhs()).value_or(0);
      std::abs(y) < 8 && y != std::trunc(y))
    return {
        .full = full,
        .gpu = unguarded(fractionalPower, 2.2e-4),
        .sfpu = {unguarded(fractionalPower, 5.5e-4).withGain().costing(40)}};
  constexpr BinarySteps narrow = power<narrowPower<exponential>>;
  constexpr BinarySteps rough = power<narrowPower<sfpu::roughExponential>>;
  return {.full = full,
          .gpu = unguarded(narrow, 6e-5),
          .sfpu = {unguarded(rough, 1.8e-3, NaNResult::Sturdy).costing(9),
                   unguarded(narrow, 4e-4, NaNResult::Sturdy).costing(10)}};
}

} // namespace lanewise::recipes
