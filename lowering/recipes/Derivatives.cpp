// The recipes of lw.slope. Each shares its exponential and its reciprocal with
// the function itself, where a kernel has both.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

/// s(u) * s(-u), for u = rate * x.
static Value bell(RecipeBuilder &e, Value x, float rate) {
  if (!e.isFullPrecision() && !e.onSfpu()) {
    Value s = gpu::sigmoid(e, e.mul(x, rate));
    Value decay = gpu::scaledExponential(e, e.mul(x, rate), -1);
    return e.mul(e.mul(e.atMost(decay, largestFloat), s), s);
  }
  Value t = scaledExponential(e, e.abs(x), -rate);
  Value inverse = boundedReciprocal(e, e.add(t, 1.0F));
  return e.mul(e.mul(t, inverse), inverse);
}

static Value sigmoidSlope(RecipeBuilder &e, Value x) { return bell(e, x, 1); }

static Value tanhSlope(RecipeBuilder &e, Value x) {
  return e.mul(bell(e, x, 2), 4.0F);
}

/// The derivative of x * s(u), given s(u) and x * u'(x). Where 1 - s cancels,
/// the result is near 1.
static Value gatedSlope(RecipeBuilder &e, Value s, Value stretch) {
  return e.mul(s, e.fma(stretch, e.sub(1.0F, s), 1.0F));
}

/// The same to f32 accuracy, given u.
static Value exactGatedSlope(RecipeBuilder &e, Value u, Value stretch) {
  // A second select would cost the SFPU more than the bell's products.
  if (e.onSfpu())
    return e.fma(stretch, bell(e, u, 1), sigmoid(e, u));
  return e.mul(sigmoid(e, u), e.fma(stretch, sigmoidOfNegative(e, u), 1.0F));
}

/// Past `limit` the derivative is constant, but its terms would overflow.
static Value clamp(RecipeBuilder &e, Value x, float limit) {
  return e.atMost(e.atLeast(x, -limit), limit);
}

static Value siluSlope(RecipeBuilder &e, Value x) {
  return e.isFullPrecision()
             ? exactGatedSlope(e, x, clamp(e, x, 128))
             : gatedSlope(e, gpu::sigmoid(e, x), clamp(e, x, 128));
}

static Value geluTanhSlope(RecipeBuilder &e, Value x) {
  Value clamped = clamp(e, x, 12), square = e.mul(clamped, clamped);
  auto odd = [&](double cubic) {
    return e.mul(clamped, e.fma(square, float(cubic), float(geluLinear)));
  };
  return e.isFullPrecision()
             ? exactGatedSlope(e, odd(geluCubic), odd(3 * geluCubic))
             : gatedSlope(e, gpu::geluGate(e, x), odd(3 * geluCubic));
}

/// With E = e^x and d = E^2 + 2E + 2, it is E ((E + 2) d + 4x (E + 1)) / d^2.
Value mishSlopeFrom(RecipeBuilder &e, Value x, Value power) {
  Value plusTwo = e.add(power, 2.0F);
  Value d = e.fma(power, plusTwo, 2.0F);
  Value sum = e.fma(plusTwo, d, e.mul(x, e.fma(power, 4.0F, 4.0F)));
  Value inverse = boundedReciprocal(e, d, std::sqrt(e.gain()));
  return e.mul(e.mul(power, inverse), e.mul(sum, inverse));
}

static Value mishSlope(RecipeBuilder &e, Value x) {
  x = e.atMost(e.atLeast(x, e.onSfpu() ? -87.5 : -95.75), flatMish);
  return mishSlopeFrom(e, x, exponential(e, x));
}

bool hasSlopeAt(Value x, lw::Curve curve) {
  return llvm::any_of(x.getUsers(), [&](Operation *user) {
    auto slope = dyn_cast<lw::SlopeOp>(user);
    return slope && slope.getCurve() == curve;
  });
}

bool isBf16Input(Value x) {
  auto load = x.getDefiningOp<lw::LoadOp>();
  return (load && load.getView().type == ElementType::BF16) ||
         x.getDefiningOp()->getParentOfType<lw::KernelOp>().getFast();
}

RecipeSet recipesOf(lw::SlopeOp op) {
  auto narrow = [](Steps steps, double error, int cycles) {
    return std::vector{unguarded(steps, error).withGain().costing(cycles)};
  };
  bool isCoded = isBf16Input(op.getOperand());
  auto bells = [&](Steps cheap, Steps fine) {
    std::vector<Recipe> both = narrow(cheap, 1.3e-3, 18);
    both.push_back(unguarded(fine, 6e-4).costing(24));
    return both;
  };
  switch (op.getCurve()) {
  case lw::Curve::Sigmoid:
    return {guarded(sigmoidSlope), unguarded(sigmoidSlope, 4e-5),
            bells(sfpu::sigmoidSlope, sigmoidSlope)};
  case lw::Curve::Tanh:
    return {guarded(tanhSlope), unguarded(tanhSlope, 4e-5),
            bells(sfpu::tanhSlope, tanhSlope)};
  case lw::Curve::Silu:
    return {guarded(siluSlope), unguarded(siluSlope, 4e-5),
            narrow(sfpu::siluSlope, isCoded ? 1.95e-3 : 1.5e-3, 18)};
  case lw::Curve::GeluTanh:
    return {guarded(geluTanhSlope), unguarded(geluTanhSlope, 1e-4),
            narrow(sfpu::geluTanhSlope, isCoded ? 1.9e-3 : 1.5e-3, 24)};
  case lw::Curve::Mish:
    return {guarded(mishSlope),
            unguarded(gpu::mishSlope, 4e-5),
            {guarded(sfpu::mishSlope, 8e-4).withGain().costing(30)}};
  case lw::Curve::Gelu:
    break;
  }
  return {.full = guarded(geluSlope),
          .gpu = unguarded(gpu::geluSlope, 2e-4),
          .sfpu = narrow(sfpu::geluSlope, 1.9e-3, 28)};
}

} // namespace lanewise::recipes
