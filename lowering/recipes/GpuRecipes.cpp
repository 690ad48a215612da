// 16-bit recipes for GPUs and the CPU. Their float operations carry
// a NaN through with its payload.

#include "lowering/recipes/SharedSteps.h"

namespace lanewise::recipes::gpu {

/// Below this, recipes that subtract 1 give way to a Taylor polynomial.
static constexpr float nearZero = 0x1p-4;

/// Unlike a minimum, this keeps NaN.
static Value cappedAt(RecipeBuilder &e, Value x, float bound) {
  return e.rangeOf(x).mayBeNaN() ? e.select(e.less(bound, x), bound, x)
                                 : e.atMost(x, bound);
}

/// The CPU's polynomial is within 2 ULP, like NVIDIA's instruction, and gives
/// zero below 2^-125.5.
Value binaryExponential(RecipeBuilder &e, Value x) {
  if (e.machine() != MachineKind::Cpu)
    return e.apply<lw::NativeExp2Op>(x);
  x = cappedAt(e, e.select(e.less(x, -126.0F), -126.0F, x), 128);
  auto [n, halfScale] = nearestBinade(e, x, 1);
  Value rest = e.sub(x, n);
  return e.mul(
      e.fma(e.horner(rest, coefficients::powerOfTwoTail, 2), rest, 2.0F),
      halfScale);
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
  if (e.dividesExactly())
    return boundedReciprocal(e, x);
  Value scale = ifSubnormal(e, x, 0x1p24, 1);
  return e.mul(e.apply<lw::NativeRcpOp>(e.mul(x, scale)), scale);
}

/// 1 / (1 + 2^t).
static Value logistic(RecipeBuilder &e, Value t) {
  Value d = e.add(gpu::binaryExponential(e, t), 1.0F);
  return e.dividesExactly() ? e.apply<mlir::arith::DivFOp>(1.0F, d)
                            : e.apply<lw::NativeRcpOp>(d);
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

/// At this distance from 0, the normal distribution is flushed to zero.
static constexpr float normalTail = 13.25;

/// The normal distribution Phi at -a, from a polynomial for its logarithm.
static Value lowerTail(RecipeBuilder &e, Value a) {
  return gpu::binaryExponential(e, e.horner(a, coefficients::gpuLogPhi));
}

/// max(x, 0) - |x| * Phi(-|x|).
Value gelu(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), normalTail);
  return e.fma(e.neg(a), lowerTail(e, a), e.select(e.less(x, 0.0F), -0.0F, x));
}

/// 2 Phi(-x sqrt(2)).
Value complementaryErrorFunction(RecipeBuilder &e, Value x) {
  Value phi =
      lowerTail(e, cappedAt(e, e.mul(e.abs(x), std::numbers::sqrt2_v<float>),
                            normalTail));
  return e.select(e.less(x, 0.0F), e.fma(phi, -2.0F, 2.0F), e.add(phi, phi));
}

/// At -|x| the slope is (root - |x|) times a positive function, whose logarithm
/// is a polynomial. At |x| it is 1 less that.
Value geluSlope(RecipeBuilder &e, Value x) {
  Value a = cappedAt(e, e.abs(x), normalTail);
  Value below =
      e.mul(e.sub(float(geluSlopeRoot), a),
            gpu::binaryExponential(e, e.horner(a, coefficients::gpuGeluSlope)));
  return e.select(e.less(x, 0.0F), below, e.sub(1.0F, below));
}

Value mishSlope(RecipeBuilder &e, Value x) {
  x = cappedAt(e, x, flatMish);
  return mishSlopeFrom(e, e.atLeast(x, -128), gpu::scaledExponential(e, x, 1));
}

} // namespace lanewise::recipes::gpu
