// Square roots and their inverses. The SFPU guesses an inverse root y from the
// bits of x, and corrects either root by a function of x y^2.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

namespace {
struct Guess {
  Guess(RecipeBuilder &e, Value operand)
      : x(e.rangeOf(operand).mayBeZero() ? e.normalised(operand) : operand),
        inverse(e.value(e.onBits<arith::SubIOp>(
            0x5f200000U, e.onBits<arith::ShRUIOp>(x, 1U)))),
        root(e.mul(x, inverse)), product(e.mul(root, inverse)) {}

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
/// and NaN need no care.
static Value narrowRoot(RecipeBuilder &e, Value x) {
  Guess guess(e, x);
  Value factor = e.horner(guess.product, coefficients::inverseRoot, e.gain());
  return refuseNegative(e, guess.x, e.mul(guess.root, factor));
}

static Value narrowInverseRoot(RecipeBuilder &e, Value x) {
  Guess guess(e, x);
  Value factor = e.horner(guess.product, coefficients::inverseRoot, e.gain());
  return withSpecialCases(e, guess.x, e.mul(guess.inverse, factor), infinity,
                          0);
}

/// The correction is a falling line, which a clamp brings to zero for an
/// infinite x. The result is made so large at first that only x = 0 overflows.
static Value roughInverseRoot(RecipeBuilder &e, Value x) {
  Guess guess(e, x);
  FloatRange range = e.rangeOf(x);
  float excess = range.mayBeZero() ? 0x1.8p64F : 1;
  Value factor = e.horner(guess.product, coefficients::roughInverseRoot,
                          excess * e.gain());
  // On Wormhole the clamp would lose a NaN, so one test finds those too.
  bool testsNaN = e.onWormhole() && e.mustKeepNaN(x);
  if (range.hi == infinity)
    factor = e.apply<lw::OrderedMaxOp>(factor, 0.0F);
  Value y = e.mul(e.mul(guess.inverse, factor), 1 / excess);
  if (!testsNaN)
    return refuseNegative(e, guess.x, y);
  return e.select(e.hasSignBit(e.onBits<arith::OrIOp>(
                      e.onBits<arith::AddIOp>(guess.x, 0x007fffffU), guess.x)),
                  quietNaN, y);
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
  if (e.machine() == MachineKind::Portable) {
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
