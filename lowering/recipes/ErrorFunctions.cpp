// erf, erfc and GELU to f32 accuracy, all from one polynomial for the tail:
// erfc(z) = e^(-z^2) * (1 - q) * P(q), with q = z / (z + sqrt(2)).

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

/// gain * erfc(z) * e^(z^2), where z / sqrt(2) = b.
static Value scaledTailOf(RecipeBuilder &e, Value b, float gain) {
  Value oneMinusQ = boundedReciprocal(e, e.add(b, 1.0F));
  Value p = e.horner(e.mul(b, oneMinusQ), coefficients::scaledErfc, gain);
  return e.mul(p, oneMinusQ);
}

/// gain * erfc(z), where z / sqrt(2) = a * ratio and z^2 = a^2 * squareScale.
static Value tailOf(RecipeBuilder &e, Value a, float ratio, float squareScale,
                    float gain) {
  return e.mul(scaledTailOf(e, e.mul(a, ratio), gain),
               gaussian(e, a, -squareScale));
}

/// erfc(|x|). At the clamp the exponential has just reached zero.
static Value erfcOfMagnitude(RecipeBuilder &e, Value x) {
  return tailOf(e, e.atMost(e.abs(x), 9.34), std::numbers::sqrt2 / 2, 1, 1);
}

static Value complementaryErrorFunction(RecipeBuilder &e, Value x) {
  Value y = erfcOfMagnitude(e, x);
  return e.select(e.hasSignBit(x), e.sub(2.0F, y), y);
}

static Value errorFunction(RecipeBuilder &e, Value x) {
  Value a = e.abs(x);
  Value near = e.mul(a, e.horner(e.mul(a, a), coefficients::smallErf));
  Value far = e.sub(1.0F, erfcOfMagnitude(e, x));
  return e.copySign(e.select(e.less(a, 1.0F), near, far), x);
}

/// max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2.
static Value gelu(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), 13.2);
  Value tail = tailOf(e, a, 0.5, 0.5, /*gain=*/-0.5);
  return e.copySign(e.fma(a, tail, e.atLeast(x, 0)), x);
}

/// At |x| the slope is 1 + excess, and at -|x| it is -excess.
Value geluSlope(RecipeBuilder &e, Value x) {
  constexpr float peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  Value a = e.atMost(e.abs(x), 13.2);
  Value excess = e.mul(e.fma(a, peak, scaledTailOf(e, e.mul(a, 0.5F), -0.5)),
                       gaussian(e, a, -0.5));
  return e.select(e.hasSignBit(x), e.neg(excess), e.add(excess, 1.0F));
}

RecipeSet recipesOf(math::ErfOp) { return {.full = guarded(errorFunction)}; }

RecipeSet recipesOf(math::ErfcOp) {
  return {.full = guarded(complementaryErrorFunction)};
}

RecipeSet recipesOf(lw::GeluOp op) {
  using enum MachineKind;
  std::vector<Recipe> onSfpu = {
      guarded(sfpu::gelu, 9.7e-4).onlyOn(Wormhole).costing(32),
      unguarded(sfpu::gelu, 9.7e-4).onlyOn(Blackhole).costing(30)};
  if (isOnlyStored(op)) {
    onSfpu = {unguarded(sfpu::storedGelu, 1.2e-3, NaNResult::Bare)
                  .withGain()
                  .onlyOn(Wormhole)
                  .costing(29),
              unguarded(sfpu::storedGelu, 1.95e-3)
                  .withGain()
                  .onlyOn(Blackhole)
                  .costing(25)};
    for (Recipe &recipe : onSfpu)
      recipe.isLooseNearZero = true;
  }
  return {.full = guarded(gelu),
          .gpu = unguarded(gpu::gelu, 1e-4),
          .sfpu = onSfpu,
          .fastOnGpu = gpu::geluTanh,
          .fastOnSfpu = sfpu::fastGelu};
}

} // namespace lanewise::recipes
