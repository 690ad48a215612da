// Reciprocals and division: instructions where the machine has them, and
// otherwise a first guess refined by Newton's method.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

Value ifSubnormal(RecipeBuilder &e, Value x, float scale, float otherwise) {
  return e.select(e.less(e.abs(x), smallestNormal),
                  e.onSfpu() ? otherwise : scale, otherwise);
}

/// One Newton step, which squares the error of y as 1/d.
static Value refineReciprocal(RecipeBuilder &e, Value d, Value y) {
  return e.fma(y, e.fma(e.neg(d), y, 1.0F), y);
}

/// Subtracting the bits of d from this constant gives between 0.707/d and
/// 0.729/d. The line is the closest to 1/w over that interval.
static Value wormholeReciprocal(RecipeBuilder &e, Value d, double gain) {
  Value guess = e.onBits<arith::SubIOp>(0x7eb504f3U, d);
  return e.mul(guess, e.horner(e.mul(d, guess), {2.786486F, -1.940909F}, gain));
}

/// gain / d to 13 bits or better.
static Value narrowReciprocal(RecipeBuilder &e, Value d, double gain) {
  if (e.machine() == MachineKind::Wormhole)
    return wormholeReciprocal(e, d, gain);
  if (e.machine() != MachineKind::Blackhole)
    return e.apply<lw::NativeRcpOp>(d);
  Value guess = e.apply<lw::RcpEstimateOp>(d);
  return e.fma(guess, e.fma(e.neg(d), guess, float(gain)), guess);
}

Value boundedReciprocal(RecipeBuilder &e, Value d, double gain) {
  if (e.machine() == MachineKind::Portable)
    return e.apply<arith::DivFOp>(1.0F, d);
  Value y = narrowReciprocal(e, d, gain);
  return e.isFullPrecision() ? refineReciprocal(e, d, y) : y;
}

/// gain / d for any d, or zero where that is subnormal.
///
/// It inverts the mantissa and the exponent apart. The second is a subtraction
/// of bits, which also takes zero to infinity and infinity to zero.
static Value reciprocalOnSfpu(RecipeBuilder &e, Value d) {
  FloatRange size = magnitude(e.rangeOf(d));
  if (size.lo >= smallestNormal && size.hi <= 0x1p96)
    return boundedReciprocal(e, d, e.gain());
  constexpr uint32_t exponentBits = 0x7f800000;
  Value mantissa = e.applyWith<lw::SetExponentOp>(d, 128);
  Value power = e.onBits<arith::SubIOp>(
      exponentBits, e.onBits<arith::AndIOp>(d, exponentBits));
  return e.keepNaN(d, e.mul(boundedReciprocal(e, mantissa, e.gain()), power));
}

static Value divideOnSfpu(RecipeBuilder &e, Value a, Value b) {
  // The largest divisors have no normal reciprocal, which shows only if the
  // quotient can be above 2^-116. Then both operands are divided by 4 wherever
  // |b| is at least 2. One bit of b tells that, and by itself is the float 2.
  if (magnitude(e.rangeOf(a)).hi > 0x1p8 &&
      magnitude(e.rangeOf(b)).hi > 0x1p125) {
    Value two = e.value(e.onBits<arith::AndIOp>(b, 0x40000000U));
    e.assume(two, FloatRange::between(0, 2));
    Value scale = e.fma(two, -0.375F, 1.0F);
    a = e.mul(a, scale);
    b = e.mul(b, scale);
  }
  return e.mul(a, reciprocalOnSfpu(e, b));
}

static Value divide(RecipeBuilder &e, Value a, Value b) {
  if (e.machine() == MachineKind::Portable)
    return e.apply<arith::DivFOp>(a, b);
  if (e.onSfpu() && !e.isUniform(b))
    return divideOnSfpu(e, a, b);
  // A power of two keeps both b and its reciprocal normal.
  Value scale = e.select(e.less(0x1p96F, e.abs(b)), 0x1p-32F,
                         ifSubnormal(e, b, 0x1p24, 1));
  b = e.mul(b, scale);
  return e.mul(e.mul(a, scale), e.isUniform(b)
                                    ? e.apply<arith::DivFOp>(float(e.gain()), b)
                                    : e.apply<lw::NativeRcpOp>(b));
}

static Value reciprocal(RecipeBuilder &e, Value x) {
  return divide(e, e.value(1.0F), x);
}

RecipeSet recipesOf(lw::RcpOp op) {
  return {.full = unguarded(reciprocal),
          .gpu = unguarded(isOnlyStored(op) ? gpu::reciprocal : reciprocal),
          .sfpu = {unguarded(reciprocal, 1.5e-4).withGain().costing(58)}};
}

RecipeSet recipesOf(arith::DivFOp) {
  return {.full = unguarded(divide),
          .sfpu = {unguarded(divide, 1.5e-4).withGain().costing(58)}};
}

} // namespace lanewise::recipes
