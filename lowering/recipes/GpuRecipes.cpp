// 16-bit recipes for GPUs. They use float operations only, which carry
// a NaN through with its payload.

#include "lowering/recipes/SharedSteps.h"

namespace lanewise::recipes::gpu {

/// Below this, recipes that subtract 1 give way to a Taylor polynomial.
static constexpr float nearZero = 0x1p-4;

Value binaryExponential(RecipeBuilder &e, Value x) {
  return e.apply<lw::NativeExp2Op>(x);
}

/// x * factor, in one multiplication even if x is itself a multiple.
static Value scaled(RecipeBuilder &e, Value x, float factor) {
  if (auto product = x.getDefiningOp<mlir::arith::MulFOp>())
    if (std::optional<float> inner = constantOf(product.getRhs());
        inner && std::isnormal(*inner * factor))
      return e.mul(product.getLhs(), *inner * factor);
  return e.mul(x, factor);
}

Value scaledExponential(RecipeBuilder &e, Value x, float scale) {
  return gpu::binaryExponential(e, scaled(e, x, scale * log2e));
}

Value reciprocal(RecipeBuilder &e, Value x) {
  Value scale = ifSubnormal(e, x, 0x1p24, 1);
  return e.mul(e.apply<lw::NativeRcpOp>(e.mul(x, scale)), scale);
}

/// 1 / (1 + 2^t).
static Value logistic(RecipeBuilder &e, Value t) {
  return e.apply<lw::NativeRcpOp>(e.add(gpu::binaryExponential(e, t), 1.0F));
}

Value exponentialMinusOne(RecipeBuilder &e, Value x) {
  Value near = e.mul(x, e.horner(x, {1, 1.0F / 2, 1.0F / 6}));
  Value far = e.sub(gpu::scaledExponential(e, x, 1), 1.0F);
  return e.select(e.less(e.abs(x), nearZero), near, far);
}

Value sigmoid(RecipeBuilder &e, Value x) {
  return logistic(e, scaled(e, x, -log2e));
}

Value silu(RecipeBuilder &e, Value x) {
  return gated(e, x, gpu::sigmoid(e, x));
}

Value geluGate(RecipeBuilder &e, Value x) {
  Value slope = e.fma(e.mul(x, x), float(-geluCubic * std::numbers::log2e),
                      float(-geluLinear * std::numbers::log2e));
  return logistic(e, e.mul(x, slope));
}

Value geluTanh(RecipeBuilder &e, Value x) {
  return gated(e, x, geluGate(e, x));
}

Value fastTanh(RecipeBuilder &e, Value x) {
  return e.fma(logistic(e, scaled(e, x, 2 * log2e)), -2.0F, 1.0F);
}

Value hyperbolicTangent(RecipeBuilder &e, Value x) {
  Value near = e.mul(x, e.horner(e.mul(x, x), {1, -1.0F / 3}));
  return e.select(e.less(e.abs(x), nearZero), near, fastTanh(e, x));
}

/// max(x, 0) - |x| * Phi(-|x|), with a polynomial for the logarithm of the
/// normal distribution Phi. At the clamp the exponential is flushed to zero.
Value gelu(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), 13.25);
  Value phi = gpu::binaryExponential(e, e.horner(a, coefficients::gpuLogPhi));
  return e.fma(e.neg(a), phi, e.select(e.less(x, 0.0F), -0.0F, x));
}

} // namespace lanewise::recipes::gpu
