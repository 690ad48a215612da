// The logistic function and its relatives, to f32 accuracy.

#include "lowering/recipes/SfpuPowers.h"

using namespace mlir;

namespace lanewise::recipes {

/// numerator / (1 + t), for t at most 1 and a numerator of 1 or t. A last
/// correction makes up for the rounding of 1 + t and of its reciprocal.
static Value overOnePlus(RecipeBuilder &e, Value numerator, Value t) {
  Value inverse = boundedReciprocal(e, e.add(t, 1.0F));
  Value quotient = e.mul(numerator, inverse);
  Value residual = e.fma(e.neg(quotient), t, e.sub(numerator, quotient));
  return e.fma(residual, inverse, quotient);
}

Value sigmoidOfNegative(RecipeBuilder &e, Value x) {
  Value t = scaledExponential(e, e.abs(x), -1);
  return e.mul(e.select(e.hasSignBit(x), 1.0F, t),
               boundedReciprocal(e, e.add(t, 1.0F)));
}

/// Works from e^-|x|, which cannot overflow.
Value sigmoid(RecipeBuilder &e, Value x) {
  Value t = scaledExponential(e, e.abs(x), -1);
  return overOnePlus(e, e.select(e.hasSignBit(x), t, 1.0F), t);
}

/// On the SFPU, where no other function shares the steps, 1 / (1 + e^-x) is
/// cheaper as it stands. To be exact at 0 and at infinity, Wormhole needs a
/// step of third order.
static Value loneSigmoid(RecipeBuilder &e, Value x) {
  if (!e.onSfpu() ||
      llvm::any_of(x.getUsers(), llvm::IsaPred<lw::SlopeOp, lw::SoftplusOp>))
    return sigmoid(e, x);
  Value d = negatedLogisticDenominator(e, x);
  Value y = sfpu::negatedReciprocal(e, d);
  // As a term of a sum, the correction would underflow before the result does.
  Value factor = e.fma(d, y, 2.0F);
  return e.mul(y, e.onWormhole() ? e.fma(factor, e.add(factor, -1.0F), 1.0F)
                                 : factor);
}

Value gated(RecipeBuilder &e, Value x, Value gate) {
  return e.mul(e.atLeast(x, -largestFloat), gate);
}

RaisedTail raiseTail(RecipeBuilder &e, Value x) {
  constexpr float expOfMinus6 = 2.4787521767e-3F;
  Value isDeep = e.less(x, -64.0F);
  return {e.select(isDeep, e.add(x, 6.0F), x),
          e.select(isDeep, expOfMinus6, 1.0F)};
}

mlir::OpOperand *findGateArgument(mlir::Operation *function) {
  if (!function->hasOneUse() || !isa<arith::MulFOp>(*function->user_begin()))
    return nullptr;
  if (auto tanh = dyn_cast<math::TanhOp>(function))
    function = recipesOf(tanh).absorbed;
  // Beside its slope, a sigmoid shares that one's exponential, tail and all.
  else if (!isa<lw::SigmoidOp>(function) ||
           hasSlopeAt(function->getOperand(0), lw::Curve::Sigmoid))
    return nullptr;
  return function ? &function->getOpOperand(0) : nullptr;
}

/// x * sigmoid(argument).
static Value sigmoidGated(RecipeBuilder &e, Value x, Value argument) {
  if (e.onSfpu())
    return gated(e, x, loneSigmoid(e, argument));
  RaisedTail tail = raiseTail(e, argument);
  return e.mul(gated(e, x, sigmoid(e, tail.argument)), tail.factor);
}

static Value silu(RecipeBuilder &e, Value x) { return sigmoidGated(e, x, x); }

/// The sigmoid amplifies an error in its argument, so the linear term, which
/// leads near zero, is added last and with its coefficient in two parts.
static Value geluTanh(RecipeBuilder &e, Value x) {
  constexpr float high = geluLinear;
  constexpr float low = geluLinear - high;
  Value rest = e.mul(x, e.fma(e.mul(x, x), float(geluCubic), low));
  return sigmoidGated(e, x, e.fma(x, high, rest));
}

/// 1 - 2 * sigmoid(-2|x|), or an odd polynomial where that would cancel.
static Value hyperbolicTangent(RecipeBuilder &e, Value x) {
  Value a = e.abs(x);
  Value t = scaledExponential(e, a, -2);
  Value far = e.fma(overOnePlus(e, t, t), -2.0F, 1.0F);
  Value square = e.mul(a, a);
  Value near =
      e.fma(e.mul(a, square), e.horner(square, coefficients::tanhTail), a);
  return e.copySign(e.select(e.less(a, 0.625F), near, far), x);
}

/// m / (m + 2) with m = e^2x - 1, which needs no select. The last step corrects
/// the quotient, so a reciprocal of 12 bits serves. Wormhole cannot subtract,
/// so the signs are on m and that reciprocal.
static Value tanhOnSfpu(RecipeBuilder &e, Value x) {
  constexpr sfpu::Window window = {24};
  sfpu::Saturated t(e, {x, 2}, window, sfpu::Saturated::unitOf(1, window));
  // Made larger, so that the correction does not underflow.
  Value minusM = raisedOneMinusExponential(e, t.scaled(1, 0.0));
  Value d = e.fma(minusM, -0x1p-32F, 2.0F);
  Value inverse = sfpu::negatedReciprocal(e, d);
  Value quotient = e.mul(minusM, inverse);
  return e.mul(e.fma(e.fma(d, quotient, minusM), inverse, quotient), 0x1p-32F);
}

/// n / (n + 2) with n = t^2 + 2t and t = e^x: one exponential in place of two
/// and a logarithm. From x = 10 on, the result rounds to 1.
static Value tanhOfSoftplus(RecipeBuilder &e, Value x) {
  Value t = exponential(e, e.atMost(x, 10));
  Value n = e.fma(t, t, e.add(t, t));
  Value y = e.mul(n, boundedReciprocal(e, e.add(n, 2.0F)));
  return e.atMost(y, 1);
}

/// The two recipes of the sigmoid, or of a product with it.
static std::vector<Recipe> gatesOnSfpu(UnarySteps rough, UnarySteps fine,
                                       NaNResult nan, int cycles) {
  return {unguarded(rough, 1.8e-3)
              .withGain()
              .onlyOn(MachineKind::Blackhole)
              .costing(cycles),
          unguarded(fine, 6e-4, nan).withGain().costing(cycles + 1)};
}

static std::vector<Recipe> besideSlope(UnarySteps steps) {
  return {unguarded(steps, 1e-3).withGain().costing(3)};
}

RecipeSet recipesOf(lw::SigmoidOp op) {
  return {.full = guarded(loneSigmoid),
          .gpu = unguarded(gpu::sigmoid, 2e-5),
          .sfpu = hasSlopeAt(op.getOperand(), lw::Curve::Sigmoid)
                      ? besideSlope(sfpu::sigmoidBesideSlope)
                      : gatesOnSfpu(sfpu::roughSigmoid, sfpu::sigmoid,
                                    NaNResult::Sturdy, 12),
          .fastOnSfpu = sfpu::fastSigmoid};
}

RecipeSet recipesOf(lw::SiluOp op) {
  return {.full = guarded(silu),
          .gpu = unguarded(gpu::silu, 2e-5),
          .sfpu = hasSlopeAt(op.getOperand(), lw::Curve::Silu)
                      ? besideSlope(sfpu::siluBesideSlope)
                      : gatesOnSfpu(sfpu::roughSilu, sfpu::silu,
                                    NaNResult::Bare, 16),
          .fastOnSfpu = sfpu::fastSilu};
}

RecipeSet recipesOf(lw::GeluTanhOp op) {
  return {.full = guarded(geluTanh),
          .gpu = unguarded(gpu::geluTanh, 4e-5),
          .sfpu = hasSlopeAt(op.getOperand(), lw::Curve::GeluTanh)
                      ? besideSlope(sfpu::geluTanhBesideSlope)
                      : gatesOnSfpu(sfpu::roughGeluTanh, sfpu::geluTanh,
                                    NaNResult::Bare, 18),
          .fastOnSfpu = sfpu::fastGelu};
}

RecipeSet recipesOf(math::TanhOp op) {
  if (auto inner = op.getOperand().getDefiningOp<lw::SoftplusOp>();
      inner && inner->hasOneUse())
    return {
        .full = guarded(tanhOfSoftplus),
        .gpu = guarded(tanhOfSoftplus, 2e-5),
        .sfpu = {guarded(sfpu::tanhOfSoftplus, 9e-4).withGain().costing(19)},
        .fastOnSfpu = tanhOfSoftplus,
        .absorbed = inner};
  return {
      .full = guarded(hyperbolicTangent),
      .gpu = unguarded(gpu::hyperbolicTangent, 2e-5),
      .sfpu =
          {unguarded(sfpu::roughTanh, 9.7e-4)
               .withGain()
               .onlyOn(MachineKind::Blackhole)
               .costing(11),
           unguarded(sfpu::roughTanh, 1.2e-3, NaNResult::Bare)
               .withGain()
               .costing(11),
           unguarded(sfpu::hyperbolicTangent, 4.5e-4).withGain().costing(13),
           unguarded(tanhOnSfpu).costing(32)},
      .fastOnGpu = gpu::fastTanh,
      .fastOnSfpu = sfpu::fastTanh};
}

} // namespace lanewise::recipes
