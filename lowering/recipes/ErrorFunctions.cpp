// erf, erfc and GELU. To f32 accuracy, all use one polynomial for the tail:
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

/// erfc(|x|). At the clamp the exponential has just reached zero.
static Value erfcOfMagnitude(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), 9.35);
  return e.mul(scaledTailOf(e, e.mul(a, float(std::numbers::sqrt2 / 2)), 1),
               gaussian(e, a, -1));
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
  Value a = e.atMost(e.abs(x), 13.22);
  // GELU's wide bound below -1 allows for the rounding of the exponent.
  Value decay = takesGpuRecipes(e.machine())
                    ? gpu::scaledExponential(e, e.mul(a, a), -0.5)
                    : gaussian(e, a, -0.5);
  Value tail = e.mul(scaledTailOf(e, e.mul(a, 0.5F), /*gain=*/-0.5), decay);
  return e.copySign(e.fma(a, tail, e.atLeast(x, 0)), x);
}

/// At |x| the slope is 1 + excess, and at -|x| it is -excess.
Value geluSlope(RecipeBuilder &e, Value x) {
  constexpr float peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  Value a = e.atMost(e.abs(x), 13.22);
  Value excess = e.mul(e.fma(a, peak, scaledTailOf(e, e.mul(a, 0.5F), -0.5)),
                       gaussian(e, a, -0.5));
  return e.select(e.hasSignBit(x), e.neg(excess), e.add(excess, 1.0F));
}

static Value narrowErrorFunction(RecipeBuilder &e, Value x) {
  x = e.atMost(e.atLeast(x, -2.875), 2.875);
  return e.mul(x, e.horner(e.mul(x, x), coefficients::gpuErf));
}

RecipeSet recipesOf(math::ErfOp) {
  return {.full = guarded(errorFunction),
          .gpu = guarded(narrowErrorFunction, 1.5e-4),
          .sfpu = {unguarded(sfpu::errorFunction, 1.2e-3, NaNResult::Bare)
                       .withScale()
                       .costing(10)}};
}

RecipeSet recipesOf(math::ErfcOp) {
  return {.full = guarded(complementaryErrorFunction),
          .gpu = unguarded(gpu::complementaryErrorFunction, 1e-4),
          .sfpu = {guarded(sfpu::complementaryErrorFunction, 9.7e-4)
                       .withScale()
                       .costing(26)}};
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
