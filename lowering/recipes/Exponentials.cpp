// Exponentials to f32 accuracy: e^x = 2^n * e^r, with a polynomial for e^r.

#include "lowering/recipes/SfpuPowers.h"

using namespace mlir;

namespace lanewise::recipes {

Binade nearestBinade(RecipeBuilder &e, Value x, float factor, Float shifter) {
  Value shifted = e.fma(x, factor, shifter);
  return {e.sub(shifted, shifter), e.onBits<arith::ShLIOp>(shifted, 23U)};
}

/// x + sign * n * ln 2. The first part of ln 2 has so few bits that its product
/// with any n is exact, and that the SFPU loads it in one cycle.
static Value remainder(RecipeBuilder &e, Value x, Value n, float sign = -1) {
  float high = e.onSfpu() ? 0x1.63p-1F : 0x1.62e4p-1F;
  return e.fma(n, sign * float(std::numbers::ln2 - high),
               e.fma(n, sign * high, x));
}

/// The last coefficients have bits to spare, and the SFPU loads few bits
/// faster.
static auto tailOfExp(const RecipeBuilder &e) {
  auto tail = coefficients::expTail;
  if (e.onSfpu())
    for (float &term : llvm::MutableArrayRef(tail).take_back(2))
      term = sfpu::shortened(term);
  return tail;
}

/// 2^n * e^r.
static Value assemble(RecipeBuilder &e, const Binade &binade, Value r) {
  Value tail = e.horner(r, tailOfExp(e), 2);
  return e.mul(e.fma(e.fma(tail, r, 2.0F), r, 2.0F), binade.halfScale);
}

/// 2^(x * factor), given the natural logarithm `rest(n)` of what 2^n leaves.
/// Off the SFPU, small results are made 2^12 too large and then scaled down, so
/// that every normal one is kept. The n that gives zero is then -138.
static Value power(RecipeBuilder &e, Value x, float factor,
                   llvm::function_ref<Value(Value)> rest) {
  if (e.onSfpu()) {
    Binade binade = nearestBinade(e, x, factor);
    return assemble(e, binade, rest(binade.n));
  }
  Value isSmall = e.less(x, 1.0F);
  Binade binade = nearestBinade(
      e, x, factor, e.select(isSmall, plainShifter + 12, plainShifter));
  return e.mul(assemble(e, binade, rest(binade.n)),
               e.select(isSmall, 0x1p-12F, 1.0F));
}

Value exponential(RecipeBuilder &e, Value x) {
  return scaledExponential(e, x, 1);
}

Value scaledExponential(RecipeBuilder &e, Value x, float scale) {
  if (e.isFast() && e.onSfpu())
    return sfpu::fastPowerOfTwo(e, x, scale * std::numbers::log2e);
  if (!e.isFullPrecision())
    return e.onSfpu() ? sfpu::scaledPowerOfTwo(e, x, scale * log2e)
                      : gpu::scaledExponential(e, x, scale);
  x = e.atMost(e.atLeast(e.mul(x, scale), e.onSfpu() ? -87.5 : -95.75), 89);
  return power(e, x, log2e, [&](Value n) { return remainder(e, x, n); });
}

static Value clampExponent(RecipeBuilder &e, Value t) {
  return e.atMost(e.atLeast(t, e.onSfpu() ? -126 : -138), 128);
}

static Value binaryExponential(RecipeBuilder &e, Value x) {
  x = clampExponent(e, x);
  return power(e, x, 1, [&](Value n) { return e.mul(e.sub(x, n), ln2); });
}

Value powerOfTwo(RecipeBuilder &e, Value t, function_ref<Value(Value)> rest) {
  // Where t is clamped, its rest would lie far outside the polynomial's domain.
  return power(e, clampExponent(e, t), 1, [&](Value n) {
    return e.atMost(e.atLeast(rest(n), -0.35F), 0.35F);
  });
}

/// e^r - 1, for an r that range reduction left.
static Value smallExponential(RecipeBuilder &e, Value r) {
  return e.fma(e.mul(r, r),
               e.isFullPrecision() ? e.horner(r, tailOfExp(e))
                                   : e.horner(r, coefficients::narrowExpTail),
               r);
}

/// 2^n * (e^r - 1) + (2^n - 1), which does not cancel near 0.
static Value exponentialMinusOne(RecipeBuilder &e, Value x) {
  Value clamped = e.atMost(e.atLeast(x, -87.5), 89);
  auto [n, halfScale] = nearestBinade(e, clamped, log2e);
  Value r =
      e.isFullPrecision() ? remainder(e, clamped, n) : e.fma(n, -ln2, clamped);
  Value half = e.fma(halfScale, smallExponential(e, r), e.sub(halfScale, 0.5F));
  return e.isFullPrecision() ? e.copySign(e.add(half, half), x)
                             : e.mul(half, float(2 * e.gain()));
}

/// Below 0, as in ELU, a polynomial reaches all the way to the limit.
static Value fittedBelowZero(RecipeBuilder &e, Value x, float floor,
                             ArrayRef<float> quotient) {
  if (e.rangeOf(x).hi > 0)
    return exponentialMinusOne(e, x);
  Value clamped = e.atLeast(x, floor);
  return e.mul(clamped, e.horner(clamped, quotient, e.gain()));
}

static Value narrowExponentialMinusOne(RecipeBuilder &e, Value x) {
  return fittedBelowZero(e, x, -7, coefficients::negativeExpm1);
}

static Value roughExponentialMinusOne(RecipeBuilder &e, Value x) {
  return fittedBelowZero(e, x, -6.25, coefficients::roughNegativeExpm1);
}

/// The reduction leaves -r, so the odd terms change sign. Bit 8 of the shifter
/// becomes the sign of the scale.
Value negatedLogisticDenominator(RecipeBuilder &e, Value x) {
  x = e.atMost(e.atLeast(x, -88), 32);
  auto [n, scale] = nearestBinade(e, x, -log2e, plainShifter + 1 + 256);
  Value minusR = remainder(e, x, n, 1);
  SmallVector<float> terms = {1, -1};
  for (float term : tailOfExp(e))
    terms.push_back(terms.size() % 2 ? -term : term);
  return e.fma(e.horner(minusR, terms), scale, -1.0F);
}

Value raisedOneMinusExponential(RecipeBuilder &e, Value t) {
  // The shifter's bit 8 becomes the sign: this is -2^(n + 32).
  auto [n, scale] = nearestBinade(e, t, log2e, plainShifter + 33 + 256);
  return e.fma(scale, smallExponential(e, e.fma(n, -ln2, t)),
               e.add(scale, 0x1p32F));
}

/// The exp2 instruction, corrected for all that rounding its operand lost.
static Value gaussianOnGpu(RecipeBuilder &e, Value a, float scale) {
  Value scaled = e.mul(a, scale), high = e.mul(scaled, a);
  Value t = e.mul(high, log2e);
  Value low =
      e.fma(t, float(ln2 - std::numbers::ln2), e.fma(scaled, a, e.neg(high)));
  Value power = gpu::binaryExponential(e, t);
  return e.fma(power, e.add(e.fma(t, -ln2, high), low), power);
}

/// Rounding a^2 would cost up to 64 ULP, so a is split in two. The square of
/// its first 12 bits is exact on every machine.
Value gaussian(RecipeBuilder &e, Value a, float scale) {
  if (e.machine() == MachineKind::Gpu)
    return gaussianOnGpu(e, a, scale);
  Value high = e.onBits<arith::AndIOp>(a, 0xfffff000U);
  Value exact = e.mul(e.mul(high, scale), high);
  Value rest = e.mul(e.mul(e.sub(a, high), scale), e.add(a, high));
  Binade binade = nearestBinade(e, e.add(exact, rest), log2e);
  return assemble(e, binade, e.add(remainder(e, exact, binade.n), rest));
}

static std::vector<Recipe> powersOnSfpu(UnarySteps rough, UnarySteps fine) {
  return {unguarded(rough, 1.75e-3, NaNResult::Bare).withGain().costing(9),
          unguarded(fine, 3.5e-4).withGain().costing(10)};
}

RecipeSet recipesOf(math::ExpOp) {
  return {.full = guarded(exponential),
          .gpu = unguarded(exponential, 2e-5),
          .sfpu = powersOnSfpu(sfpu::roughExponential, exponential),
          .fastOnSfpu = sfpu::fastExponential};
}

RecipeSet recipesOf(math::Exp2Op) {
  return {.full = guarded(binaryExponential),
          .gpu = unguarded(gpu::binaryExponential),
          .sfpu = powersOnSfpu(sfpu::roughBinaryExponential,
                               sfpu::binaryExponential),
          .fastOnSfpu = sfpu::fastBinaryExponential};
}

RecipeSet recipesOf(math::ExpM1Op) {
  return {
      .full = guarded(exponentialMinusOne),
      .gpu = unguarded(gpu::exponentialMinusOne, 2e-5),
      .sfpu = {
          guarded(roughExponentialMinusOne, 1.6e-3).withScale().costing(19),
          guarded(narrowExponentialMinusOne, 6e-4).withScale().costing(20)}};
}

} // namespace lanewise::recipes
