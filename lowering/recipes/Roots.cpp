// Square roots and their inverses. The SFPU guesses an inverse root y from the
// bits of x, and corrects either root by a function of x y^2.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

/// Between the roots of 3/4 and of 27/32 of 1 / sqrt(size).
static Value guessInverseRoot(RecipeBuilder &e, Value size) {
  return e.value(
      e.onBits<arith::SubIOp>(0x5f200000U, e.onBits<arith::ShRUIOp>(size, 1U)));
}

namespace {
struct Guess {
  Guess(RecipeBuilder &e, Value operand)
      : x(e.rangeOf(operand).mayBeZero() ? e.normalised(operand) : operand),
        inverse(guessInverseRoot(e, x)), root(e.mul(x, inverse)),
        product(e.mul(root, inverse)) {}

  /// The operand, with +0 in the place of -0 and of subnormals.
  Value x;
  Value inverse, root;
  /// From 3/4 to 27/32, for a positive finite x.
  Value product;
};
} // namespace

/// `y`, or NaN where a normalised x is negative.
static Value refuseNegative(RecipeBuilder &e, Value x, Value y) {
  return e.rangeOf(x).lo < 0 ? e.select(e.hasSignBit(x), quietNaN, y) : y;
}

/// `y`, or else `atZero`, `atInfinity` or NaN, by what a normalised x is.
static Value withSpecialCases(RecipeBuilder &e, Value x, Value y, float atZero,
                              float atInfinity) {
  FloatRange range = e.rangeOf(x);
  if (range.mayBeZero() && atZero != 0)
    y = e.select(e.isZero(x), atZero, y);
  if (range.hi == infinity)
    y = e.select(e.isZero(e.onBits<arith::XOrIOp>(x, e.value(infinity))),
                 atInfinity, y);
  return refuseNegative(e, x, y);
}

/// The correction is positive even for an infinite product, so zero, infinity
/// and NaN need no care. The rough root of -0 is +0.
static Value narrowRoot(RecipeBuilder &e, Value x) {
  Value inverse = guessInverseRoot(e, e.abs(x)), root = e.mul(x, inverse);
  Value y = e.mul(root, e.horner(e.mul(root, inverse),
                                 coefficients::inverseRoot, e.gain()));
  return e.rangeOf(x).lo < 0 ? e.select(e.hasSignBit(root), quietNaN, y) : y;
}

static Value narrowInverseRoot(RecipeBuilder &e, Value x) {
  Guess guess(e, x);
  Value factor = e.horner(guess.product, coefficients::inverseRoot, e.gain());
  return withSpecialCases(e, guess.x, e.mul(guess.inverse, factor), infinity,
                          0);
}

/// The correction is a falling line. Taking the bits of a p between 1 and 2
/// from those of infinity gives 3 - p, and also turns infinity into zero and
/// keeps NaN. The result is made so large at first that only x = 0 overflows.
static Value roughInverseRoot(RecipeBuilder &e, Value x) {
  const auto &[constant, slope] = coefficients::roughInverseRoot;
  constexpr float excess = 0x1p64;
  Value inverse = guessInverseRoot(e, e.abs(x));
  Value p = e.fma(e.mul(x, inverse), inverse, 3 + constant / slope);
  Value factor = e.value(e.onBits<arith::SubIOp>(e.value(infinity), p));
  Value y = e.mul(e.mul(e.mul(inverse, factor), excess),
                  float(-slope * e.gain() / excess));
  return e.rangeOf(x).lo < 0 ? e.select(e.hasSignBit(factor), quietNaN, y) : y;
}

/// Both roots have the same relative error, so one Newton step suits either.
static Value rootOnSfpu(RecipeBuilder &e, Value x, bool inverse) {
  Guess guess(e, x);
  Value estimate =
      e.mul(guess.inverse, e.horner(guess.product, coefficients::inverseRoot));
  Value root = e.mul(guess.x, estimate);
  Value y = inverse ? estimate : root;
  y = e.fma(e.mul(y, -0.5F), e.fma(root, estimate, -1.0F), y);
  return withSpecialCases(e, guess.x, y, inverse ? infinity : 0,
                          inverse ? 0 : infinity);
}

template <bool Inverse>
static Value root(RecipeBuilder &e, Value x) {
  if (e.onSfpu())
    return rootOnSfpu(e, x, Inverse);
  if (e.dividesExactly()) {
    Value y = e.apply<math::SqrtOp>(x);
    return Inverse ? e.apply<arith::DivFOp>(1.0F, y) : y;
  }
  Value y = e.apply<lw::NativeSqrtOp>(e.mul(x, ifSubnormal(e, x, 0x1p24, 1)));
  return e.mul(Inverse ? e.apply<lw::NativeRcpOp>(y) : y,
               ifSubnormal(e, x, Inverse ? 0x1p12 : 0x1p-12, 1));
}

RecipeSet recipesOf(math::SqrtOp) {
  return {.full = unguarded(root<false>),
          .sfpu = {unguarded(narrowRoot, 3e-5, NaNResult::Bare)
                       .withScale()
                       .costing(12)}};
}

RecipeSet recipesOf(math::RsqrtOp) {
  return {.full = unguarded(root<true>),
          .sfpu = {unguarded(roughInverseRoot, 6.6e-4, NaNResult::Sturdy)
                       .withGain()
                       .costing(14),
                   unguarded(narrowInverseRoot, 3e-5, NaNResult::Bare)
                       .withScale()
                       .costing(20)}};
}

} // namespace lanewise::recipes
