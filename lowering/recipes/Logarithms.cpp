// Logarithms: log(2^n * (1 + f)) = n ln 2 + log(1 + f), with a polynomial for
// the second term. NVIDIA's log2 instruction is too inexact near 1 to help.

#include "lowering/recipes/SfpuPowers.h"

#include <bit>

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
  auto tail = coefficients::logTail;
  // These two have bits to spare, and the SFPU loads few bits faster.
  if (e.onSfpu())
    for (float *term : {&tail.front(), &tail.back()})
      *term = sfpu::shortened(*term);
  return e.fma(e.mul(f, f), e.horner(f, tail), f);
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

/// The unit of what `wideExponentOf` gives.
static constexpr float wideUnit = 0x1p-104;

/// On the SFPU: the exponent of `shifted` over `wideUnit`, where `shifted` is a
/// normalised x or near it. Where log(x) is infinite or NaN, so is this.
///
/// The exponent field becomes the low bits of one of the largest floats, and a
/// sign bit above it carries that float over into the NaNs. It is so large that
/// adding x and a rough -1/x changes it only if one of those is not finite.
static Value wideExponentOf(RecipeBuilder &e, Value x, Value shifted) {
  constexpr uint32_t bitsOfBase = 0x7f7fff00;
  Value wide = e.value(e.onBits<arith::AddIOp>(
      e.onBits<arith::ShRUIOp>(shifted, 23U), bitsOfBase));
  Value bias = e.value(-std::bit_cast<float>(bitsOfBase + 127));
  if (e.rangeOf(x).hi == infinity || e.rangeOf(x).mayBeNaN())
    bias = e.fma(x, wideUnit / 2, bias);
  if (e.rangeOf(x).mayBeZero())
    bias =
        e.fma(e.onWormhole() ? e.value(e.onBits<arith::SubIOp>(0xff800000U, x))
                             : e.neg(e.apply<lw::RcpEstimateOp>(x)),
              wideUnit / 2, bias);
  return e.add(wide, bias);
}

/// x, with +0 in the place of -0 and of subnormals.
static Value withPlainZero(RecipeBuilder &e, Value x) {
  return e.rangeOf(x).mayBeZero() ? e.normalised(x) : x;
}

static Value logarithmBy(UnarySteps nearOne, RecipeBuilder &e, Value x) {
  if (!e.onSfpu()) {
    auto [normal, n, f] = Factored(e, x);
    return withSpecialCases(e, normal, e.fma(n, ln2, nearOne(e, f)));
  }
  x = withPlainZero(e, x);
  return e.fma(wideExponentOf(e, x, centerBinade(e, x)), ln2 * wideUnit,
               nearOne(e, Factored(e, x).f));
}

Value logarithm(RecipeBuilder &e, Value x) {
  return logarithmBy(logarithmNearOne, e, x);
}

Value narrowLogarithm(RecipeBuilder &e, Value x) {
  auto nearOne = [](RecipeBuilder &e, Value f) {
    return e.mul(f, e.horner(f, coefficients::narrowLog));
  };
  return logarithmBy(nearOne, e, x);
}

/// A bf16 needs fewer steps than `bentLine` takes. Its 16 bits become the last
/// of a float so large that those of infinity make it infinite, and all higher
/// ones NaN. And with so few bits, (m - 1) (m - 2) is exact as a square less 1.
static Value bentLineOfBf16(RecipeBuilder &e, Value x, ArrayRef<float> bend) {
  constexpr uint32_t bitsOfBase = 0x7f800000 - 0x7f80;
  constexpr float unit = wideUnit / 256;
  Value wide = e.value(
      e.onBits<arith::AddIOp>(e.onBits<arith::ShRUIOp>(x, 16U), bitsOfBase));
  Value line = e.fma(
      wide, unit, -std::bit_cast<float>(bitsOfBase + (bitsOfOne >> 16)) * unit);
  // The polynomial is in u = 2m - 3.
  double scale = 2 * std::numbers::ln2 * e.gain();
  SmallVector<double> shifted(bend.begin(), bend.end());
  SmallVector<float> terms;
  for (size_t order = 0; order < bend.size(); ++order) {
    for (size_t index = bend.size() - 1; index > order; --index)
      shifted[index - 1] += shifted[index] / 2;
    terms.push_back(sfpu::shortened(shifted[order] * scale / (8 << order),
                                    order == 0 ? 23 : 11));
  }
  Value u = e.add(e.applyWith<lw::SetExponentOp>(x, 128), -3.0F);
  Value y =
      e.fma(line, float(scale), e.mul(e.fma(u, u, -1.0F), e.horner(u, terms)));
  return e.rangeOf(x).mayBeZero()
             ? e.select(e.isZero(e.normalised(x)), float(-infinity * scale), y)
             : y;
}

/// With x = 2^n * m, the line n + m - 1 is exact at the powers of two, and
/// (m - 1) (m - 2) times a polynomial bends it. Neither term cancels near 1.
/// All of these are halved, since a last factor above 1 leaves a NaN bare.
template <const auto &Bend>
static Value bentLine(RecipeBuilder &e, Value x) {
  if (e.rangeOf(x).fitsBf16 && e.rangeOf(x).nan <= NaNKind::Moved)
    return bentLineOfBf16(e, x, Bend);
  x = withPlainZero(e, x);
  double scale = 2 * std::numbers::ln2 * e.gain();
  Value m = e.applyWith<lw::SetExponentOp>(x, 126);
  Value toEnd = e.add(m, -1.0F), f = e.add(m, -0.5F);
  Value line = e.fma(wideExponentOf(e, x, x), wideUnit / 2, f);
  SmallVector<float> bend;
  for (float term : Bend)
    bend.push_back(sfpu::shortened(term * scale * (2 << bend.size()),
                                   bend.empty() ? 23 : 11));
  return e.fma(line, float(scale), e.mul(e.mul(f, toEnd), e.horner(f, bend)));
}

/// Near 0, where 1 + x would lose too many bits, the logarithm is x.
template <UnarySteps Logarithm>
static Value ofOnePlus(RecipeBuilder &e, Value x) {
  Value size = e.rangeOf(x).lo >= 0 ? x : e.abs(x);
  return e.select(e.less(size, 0x1p-11F), e.mul(x, float(e.gain())),
                  Logarithm(e, e.add(x, 1.0F)));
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
  Value y = e.copySign(
      e.fma(exponentOf(e, centered), ln2, logarithmNearOne(e, f)), x);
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

static constexpr UnarySteps roughLine = bentLine<coefficients::roughLogBend>;
static constexpr UnarySteps fineLine = bentLine<coefficients::logBend>;

RecipeSet recipesOf(math::LogOp) {
  return {
      .full = guarded(logarithm),
      .gpu = guarded(narrowLogarithm, 1e-4),
      .sfpu = {
          unguarded(roughLine, 1.3e-3, NaNResult::Bare).withScale().costing(17),
          unguarded(fineLine, 5e-4, NaNResult::Bare).withScale().costing(19),
          unguarded(logarithm).costing(35)}};
}

RecipeSet recipesOf(math::Log1pOp) {
  return {
      .full = guarded(logarithmOfOnePlus),
      .sfpu = {unguarded(ofOnePlus<roughLine>, 1.4e-3).withScale().costing(24),
               unguarded(ofOnePlus<fineLine>, 6e-4).withScale().costing(26)}};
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
