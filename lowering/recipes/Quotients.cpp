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
  Value guess = e.onBits<arith::SubIOp>(0x7eb50000U, d);
  return e.mul(guess, e.horner(e.mul(d, guess), {2.786755F, -1.941283F}, gain));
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
  if (e.dividesExactly())
    return e.apply<arith::DivFOp>(1.0F, d);
  Value y = narrowReciprocal(e, d, gain);
  return e.isFullPrecision() ? refineReciprocal(e, d, y) : y;
}

/// 1/d for any d, or zero where that is subnormal.
///
/// It inverts the mantissa and the exponent apart. The second is a subtraction
/// of bits, which also takes zero to infinity and infinity to zero.
static Value reciprocalOnSfpu(RecipeBuilder &e, Value d) {
  FloatRange size = magnitude(e.rangeOf(d));
  if (size.lo >= smallestNormal && size.hi <= 0x1p96)
    return boundedReciprocal(e, d);
  constexpr uint32_t exponentBits = 0x7f800000;
  Value mantissa = e.applyWith<lw::SetExponentOp>(d, 128);
  Value power = e.onBits<arith::SubIOp>(
      exponentBits, e.onBits<arith::AndIOp>(d, exponentBits));
  Value y = e.mul(boundedReciprocal(e, mantissa), power);
  return e.mustKeepNaN(d) ? e.keepNaN(d, y) : y;
}

/// The largest divisors have no normal reciprocal. So this divides both
/// operands by 4 wherever |b| is at least 2. One bit of b tells that, and by
/// itself is the float 2.
static Value divideScaled(RecipeBuilder &e, Value a, Value b) {
  Value two = e.value(e.onBits<arith::AndIOp>(b, 0x40000000U));
  e.assume(two, FloatRange::between(0, 2));
  Value scale = e.fma(two, -0.375F, 1.0F);
  return e.mul(e.mul(a, scale), reciprocalOnSfpu(e, e.mul(b, scale)));
}

/// Whether the kernel takes 1 / b and a / b, as the quotient's derivative does.
/// They then share their steps.
static bool isSharedDivisor(Value b) {
  return llvm::any_of(b.getUsers(), llvm::IsaPred<lw::RcpOp>) &&
         llvm::any_of(b.getUses(), [](OpOperand &use) {
           return isa<arith::DivFOp>(use.getOwner()) &&
                  use.getOperandNumber() == 1;
         });
}

/// gain / d to 12 bits, for a d that is not zero. Without `mayOverflow`, it is
/// also well above the smallest normal number.
///
/// One less in the bits makes an infinite d the largest number, whose guess is
/// zero. A NaN stays one, or becomes infinity times that zero. The smallest
/// normal d becomes subnormal, and its guess overflows in the Newton step.
static Value saturatedReciprocal(RecipeBuilder &e, Value d, bool mayOverflow) {
  d = e.value(e.onBits<arith::AddIOp>(d, ~0U));
  if (!e.onWormhole() && !mayOverflow)
    return narrowReciprocal(e, d, e.gain());
  // This is -3 / d to within 2.1%, and the step always falls short of -9 / d.
  Value guess = e.value(e.onBits<arith::SubIOp>(0xffbc0000U, d));
  return e.mul(e.mul(guess, e.fma(d, guess, 6.0F)),
               float(e.gain() / (-9 * 0.99978)));
}

/// To 12 bits. Both operands are scaled by about 1 / sqrt(4 |b|), so neither
/// leaves the range of f32 unless the quotient does.
static Value narrowQuotient(RecipeBuilder &e, Value a, Value b) {
  FloatRange size = magnitude(e.rangeOf(b));
  if (size.lo >= smallestNormal && size.hi <= 0x1p96)
    return e.mul(a, boundedReciprocal(e, b, e.gain()));
  if (size.lo >= 0x1p-100 && !isSharedDivisor(b) &&
      magnitude(e.rangeOf(a)).hi <= 0x1p8)
    return e.mul(a, saturatedReciprocal(e, b, /*mayOverflow=*/false));
  Value scale = e.value(e.onBits<arith::SubIOp>(
      0x5ea00000U, e.onBits<arith::ShRUIOp>(e.abs(b), 1U)));
  // The addend shows only where b is zero.
  return e.mul(e.mul(a, scale),
               saturatedReciprocal(e, e.fma(b, scale, smallestNormal),
                                   /*mayOverflow=*/true));
}

static Value divide(RecipeBuilder &e, Value a, Value b) {
  if (e.dividesExactly())
    return e.apply<arith::DivFOp>(a, b);
  if (e.onSfpu() && !e.isUniform(b) && !e.isFullPrecision())
    return narrowQuotient(e, a, b);
  if (e.onSfpu() && !e.isUniform(b)) {
    FloatRange size = magnitude(e.rangeOf(b));
    // A quotient below 2^-116 may vanish.
    if (size.hi <= 0x1p125 ||
        (magnitude(e.rangeOf(a)).hi <= 0x1p8 && !isSharedDivisor(b)))
      return e.mul(a, reciprocalOnSfpu(e, b));
    if (size.lo < smallestNormal || size.hi == infinity || size.mayBeNaN())
      return divideScaled(e, a, b);
  }
  // A power of two keeps both b and its reciprocal normal.
  Value scale = e.select(e.less(0x1p96F, e.abs(b)), 0x1p-32F,
                         ifSubnormal(e, b, 0x1p24, 1));
  b = e.mul(b, scale);
  return e.mul(e.mul(a, scale), e.isUniform(b)
                                    ? e.apply<arith::DivFOp>(float(e.gain()), b)
                                : e.onSfpu() ? boundedReciprocal(e, b)
                                             : e.apply<lw::NativeRcpOp>(b));
}

static Value reciprocal(RecipeBuilder &e, Value x) {
  return divide(e, e.value(1.0F), x);
}

static Recipe narrowOnSfpu(Steps steps, Value divisor) {
  Recipe recipe = unguarded(steps, 2.3e-4).costing(52);
  // A gain in one of them would keep them from sharing.
  recipe.takesGain = !isSharedDivisor(divisor);
  return recipe;
}

RecipeSet recipesOf(lw::RcpOp op) {
  return {.full = unguarded(reciprocal),
          .gpu = unguarded(isOnlyStored(op) ? gpu::reciprocal : reciprocal),
          .sfpu = {narrowOnSfpu(reciprocal, op.getOperand())}};
}

RecipeSet recipesOf(arith::DivFOp op) {
  return {.full = unguarded(divide),
          .sfpu = {narrowOnSfpu(divide, op.getRhs())}};
}

} // namespace lanewise::recipes
