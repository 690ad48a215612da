// Logarithms: log(2^n * (1 + f)) = n ln 2 + log(1 + f), with a polynomial for
// the second term. NVIDIA's log2 instruction is too inexact near 1 to help.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

static constexpr uint32_t bitsOfOne = 0x3f800000;
static constexpr uint32_t bitsOfRootHalf = 0x3f3504f3;

/// A float whose exponent is the n that leaves 1 + f between the roots of 1/2
/// and of 2.
static Value centerBinade(RecipeBuilder &e, Value x) {
  return e.onBits<arith::AddIOp>(x, bitsOfOne - bitsOfRootHalf);
}

static Value exponentOf(RecipeBuilder &e, Value x) {
  constexpr uint32_t bitsOfShifter = 0x4b000000;
  Value biased = e.onBits<arith::ShRUIOp>(x, 23U);
  return e.sub(e.onBits<arith::OrIOp>(biased, bitsOfShifter), 0x1p23F + 127);
}

static Value logarithmNearOne(RecipeBuilder &e, Value f) {
  return e.fma(e.mul(f, f), e.horner(f, coefficients::logTail), f);
}

static Value assemble(RecipeBuilder &e, Value n, Value f) {
  return e.fma(n, ln2, logarithmNearOne(e, f));
}

/// Puts in the results for an argument that is infinite, zero or negative.
static Value withSpecialCases(RecipeBuilder &e, Value argument, Value y) {
  y = e.select(e.less(largestFloat, argument), infinity, y);
  y = e.select(e.less(0.0F, argument), y, -infinity);
  return e.select(e.less(argument, 0.0F), quietNaN, y);
}

namespace {
/// x = 2^n * (1 + f). `normal` is x, scaled up if it is subnormal.
struct Factored {
  Factored(RecipeBuilder &e, Value x)
      : normal(e.mul(x, ifSubnormal(e, x, 0x1p24, 1))) {
    Value centered = centerBinade(e, normal);
    n = e.sub(exponentOf(e, centered), ifSubnormal(e, x, 24, 0));
    Value fraction = e.onBits<arith::AndIOp>(centered, 0x007fffffU);
    f = e.sub(e.onBits<arith::AddIOp>(fraction, bitsOfRootHalf), 1.0F);
  }

  Value normal, n, f;
};
} // namespace

Value logarithm(RecipeBuilder &e, Value x) {
  auto [normal, n, f] = Factored(e, x);
  return withSpecialCases(e, normal, assemble(e, n, f));
}

SplitLogarithm splitLogarithm(RecipeBuilder &e, Value x) {
  auto [normal, n, f] = Factored(e, x);
  return {n, withSpecialCases(e, normal, logarithmNearOne(e, f))};
}

/// Takes n from the rounded 1 + x, but f = x / 2^n + (1 / 2^n - 1) from x.
static Value logarithmOfOnePlus(RecipeBuilder &e, Value x) {
  Value argument = e.add(x, 1.0F);
  Value centered = centerBinade(e, argument);
  // 4 / 2^n, because 1 / 2^n is subnormal for the largest n.
  Value scale = e.onBits<arith::SubIOp>(
      0x80000000U, e.onBits<arith::AndIOp>(centered, 0x7f800000U));
  Value f = e.fma(e.mul(x, 0.25F), scale, e.fma(scale, 0.25F, -1.0F));
  Value y = e.copySign(assemble(e, exponentOf(e, centered), f), x);
  return withSpecialCases(e, argument, y);
}

/// max(x, 0) + log(1 + e^-|x|).
static Value softplus(RecipeBuilder &e, Value x) {
  Value t = scaledExponential(e, e.abs(x), -1);
  Value ramp = e.atLeast(x, 0);
  if (!e.isFullPrecision())
    return e.fma(t, e.horner(t, coefficients::narrowUnitLog), ramp);
  Value tail = e.horner(t, coefficients::unitLogTail);
  return e.add(e.fma(e.mul(t, t), tail, t), ramp);
}

RecipeSet recipesOf(math::LogOp) { return {.full = guarded(logarithm)}; }

RecipeSet recipesOf(math::Log1pOp) {
  return {.full = guarded(logarithmOfOnePlus)};
}

RecipeSet recipesOf(lw::SoftplusOp) {
  return {.full = guarded(softplus),
          .gpu = unguarded(softplus, 1e-4),
          .sfpu = {unguarded(sfpu::softplus, 9.7e-4, NaNResult::Bare)
                       .withGain()
                       .costing(21),
                   guarded(softplus, 4.5e-4).costing(27)},
          .fastOnSfpu = softplus};
}

} // namespace lanewise::recipes
