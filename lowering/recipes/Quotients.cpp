// Reciprocals, division and square roots: instructions where the machine has
// them, and otherwise a first guess refined by Newton's method.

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
static Value wormholeReciprocal(RecipeBuilder &e, Value d) {
  Value guess = e.onBits<arith::SubIOp>(0x7eb504f3U, d);
  return e.mul(guess, e.fma(e.mul(d, guess), -1.940909F, 2.786486F));
}

/// 1/d to 13 bits or better.
static Value narrowReciprocal(RecipeBuilder &e, Value d) {
  if (e.machine() == MachineKind::Wormhole)
    return wormholeReciprocal(e, d);
  if (e.machine() == MachineKind::Blackhole)
    return refineReciprocal(e, d, e.apply<lw::RcpEstimateOp>(d));
  return e.apply<lw::NativeRcpOp>(d);
}

Value boundedReciprocal(RecipeBuilder &e, Value d) {
  if (e.machine() == MachineKind::Portable)
    return e.apply<arith::DivFOp>(1.0F, d);
  Value y = narrowReciprocal(e, d);
  return e.isFullPrecision() ? refineReciprocal(e, d, y) : y;
}

/// 1/d for a d of either sign that is below 2^96 or infinite.
static Value signedReciprocal(RecipeBuilder &e, Value d) {
  if (e.isUniform(d))
    return e.apply<arith::DivFOp>(1.0F, d);
  if (e.machine() == MachineKind::Gpu)
    return e.apply<lw::NativeRcpOp>(d);
  bool isPositive = e.rangeOf(d).lo > 0;
  Value size = isPositive ? d : e.abs(d);
  Value y = boundedReciprocal(e, size);
  y = e.select(e.less(largestFloat, size), 0.0F, y);
  y = e.select(e.less(0.0F, size), y, infinity);
  return e.keepNaN(d, isPositive ? y : e.copySign(y, d));
}

/// A power of two that keeps both d and its reciprocal normal.
static Value scaleForDivisor(RecipeBuilder &e, Value d) {
  constexpr float large = 0x1p96;
  return e.select(e.less(large, e.abs(d)), 0x1p-32F,
                  ifSubnormal(e, d, 0x1p24, 1));
}

static Value divide(RecipeBuilder &e, Value a, Value b) {
  if (e.machine() == MachineKind::Portable)
    return e.apply<arith::DivFOp>(a, b);
  Value scale = scaleForDivisor(e, b);
  return e.mul(e.mul(a, scale), signedReciprocal(e, e.mul(b, scale)));
}

static Value reciprocal(RecipeBuilder &e, Value x) {
  return divide(e, e.value(1.0F), x);
}

/// 1/sqrt(x) to 17 bits, for a positive normal x.
static Value estimateInverseRoot(RecipeBuilder &e, Value x) {
  Value y =
      e.onBits<arith::SubIOp>(0x5f375a86U, e.onBits<arith::ShRUIOp>(x, 1U));
  for (int step = 0; step < 2; ++step)
    y = e.mul(y, e.fma(e.mul(e.mul(x, y), y), -0.5F, 1.5F));
  return y;
}

/// sqrt(x) or its inverse, for an x that is normal or counts as zero.
static Value rootOfNormal(RecipeBuilder &e, Value x, bool inverse) {
  if (e.machine() == MachineKind::Gpu) {
    Value root = e.apply<lw::NativeSqrtOp>(x);
    return inverse ? e.apply<lw::NativeRcpOp>(root) : root;
  }
  // Both roots have the same relative error, so one correction suits either.
  Value estimate = estimateInverseRoot(e, x);
  Value root = e.mul(x, estimate);
  Value y = inverse ? estimate : root;
  y = e.fma(e.mul(y, 0.5F), e.fma(e.neg(root), estimate, 1.0F), y);

  y = e.select(e.less(largestFloat, x), inverse ? 0 : infinity, y);
  y = e.select(e.less(0.0F, x), y, inverse ? infinity : 0);
  y = e.select(e.less(x, 0.0F), quietNaN, e.copySign(y, x));
  return e.keepNaN(x, y);
}

static Value root(RecipeBuilder &e, Value x, bool inverse) {
  if (e.machine() == MachineKind::Portable) {
    Value root = e.apply<math::SqrtOp>(x);
    return inverse ? reciprocal(e, root) : root;
  }
  Value normal = e.mul(x, ifSubnormal(e, x, 0x1p24, 1));
  return e.mul(rootOfNormal(e, normal, inverse),
               ifSubnormal(e, x, inverse ? 0x1p12 : 0x1p-12, 1));
}

static Value squareRoot(RecipeBuilder &e, Value x) {
  return root(e, x, /*inverse=*/false);
}

static Value inverseSquareRoot(RecipeBuilder &e, Value x) {
  return root(e, x, /*inverse=*/true);
}

RecipeSet recipesOf(lw::RcpOp op) {
  return {.full = unguarded(reciprocal),
          .gpu = unguarded(isOnlyStored(op) ? gpu::reciprocal : reciprocal),
          .sfpu = {unguarded(reciprocal, 1.5e-4).costing(58)}};
}

RecipeSet recipesOf(arith::DivFOp) {
  return {.full = unguarded(divide),
          .sfpu = {unguarded(divide, 1.5e-4).costing(58)}};
}

RecipeSet recipesOf(math::SqrtOp) { return {.full = unguarded(squareRoot)}; }

RecipeSet recipesOf(math::RsqrtOp) {
  return {.full = unguarded(inverseSquareRoot)};
}

} // namespace lanewise::recipes
