// bf16 formulas for the SFPU, where each instruction and each constant counts.
//
// 2^t comes from one multiply-add that puts t, as a fixed-point number, in the
// mantissa of a float: its *code*. Shifted left by 8, the code is the float
// z = s * m, where s is the power of two and m = 1 + frac(t). Then
// s * (m^3 + 6m + 6) is 13 * 2^t to within 0.028%.

#include "lowering/recipes/Formulas.h"

using namespace mlir;

namespace lanewise::recipes::sfpu {

/// log2 of the cubic's 13, moved to the middle of its error.
static constexpr double log2OfCubic = 3.70003;

namespace {
/// Codes lie between `base` and twice that. The shift moves the lowest bit of
/// their exponent into the sign, so a base of 1 gives -2^t and 2 gives +2^t.
struct Coding {
  float base;

  double step() const { return base / 256.0; }
  /// The code that shifts into this biased exponent.
  float codeOf(double exponent) const { return base + exponent * step(); }
  /// t * step() + origin(offset) decodes to 2^(t + offset).
  float origin(double offset) const {
    return codeOf(127 - log2OfCubic + offset);
  }
};
} // namespace

static constexpr Coding negative = {1};
static constexpr Coding positive = {2};

/// log2 of a gain, which is within 1% of 1.
static double log2OfGain(double gain) {
  return 2 * (gain - 1) / (gain + 1) * std::numbers::log2e;
}

/// The power of two that `code` stands for, plus `addend`. The lowest codes
/// give zero.
static Value decode(RecipeBuilder &e, Value code, float addend = 0) {
  Value z = e.onBits<arith::ShLIOp>(code, 8U);
  Value m = e.applyWith<lw::SetExponentOp>(z, 127);
  Value s = e.apply<lw::ClearMantissaOp>(z);
  return e.fma(z, e.fma(m, m, 6.0F),
               addend == 0 ? e.mul(s, 6.0F) : e.fma(s, 6.0F, addend));
}

Value scaledPowerOfTwo(RecipeBuilder &e, Value x, double scale) {
  auto slope = float(scale * positive.step());
  if (e.isFast()) {
    // s * m alone joins the powers of two with straight lines.
    Value code = e.fma(x, slope, positive.codeOf(127));
    return e.onBits<arith::ShLIOp>(
        e.atMost(e.atLeast(code, positive.base), positive.codeOf(255)), 8U);
  }
  Value code = e.fma(x, slope, positive.origin(log2OfGain(e.gain())));
  return decode(e,
                e.atMost(e.atLeast(code, positive.base), positive.codeOf(254)));
}

Value binaryExponential(RecipeBuilder &e, Value x) {
  return scaledPowerOfTwo(e, x, 1);
}

/// Multiplies u into the code of e^-u.
static constexpr double codeOfDecay = -std::numbers::log2e / 256;

/// gain / (1 + e^-u), where a * b = u * codeOfDecay, by one Newton step whose
/// constants also carry the gain. Callers keep u above a floor, at which the
/// denominator is finite but the first guess is zero.
static Value logistic(RecipeBuilder &e, Value a, Float b) {
  auto denominator = [&](double scale, double log2OfScale) {
    Value code = e.fma(a, b, negative.origin(log2OfScale));
    return decode(e, e.atLeast(code, negative.base), -scale);
  };
  if (e.machine() == MachineKind::Blackhole) {
    Value d = denominator(1, 0);
    Value guess = e.apply<lw::RcpEstimateOp>(d);
    return e.mul(guess, e.fma(d, guess, -1 - e.gain()));
  }
  // Subtracting bits guesses 3/|d| to within 2.1%, far closer than it can guess
  // 1/|d|. The step then gives 9/|d| and reuses the cubic's 6.
  double excess = 0.99978 / e.gain();
  constexpr double log2OfNine = 3.169925;
  Value d = denominator(9 * excess, log2OfNine + log2OfGain(excess));
  Value guess = e.onBits<arith::SubIOp>(0xffbc0000U, d);
  return e.mul(guess, e.fma(d, guess, 6.0F));
}

static Value clampForSigmoid(RecipeBuilder &e, Value x) {
  return e.atLeast(x, e.machine() == MachineKind::Blackhole ? -88 : -86.5);
}

Value sigmoid(RecipeBuilder &e, Value x) {
  return logistic(e, clampForSigmoid(e, x), float(codeOfDecay));
}

/// What multiplies a gate that is zero at the clamp. An input needs no register
/// in the meantime, so it is best unless it may be -infinity.
static Value factorOfGate(RecipeBuilder &e, Value x, Value clamped) {
  return x.getDefiningOp<lw::LoadOp>() && !e.rangeOf(x).mayBeInfinite()
             ? x
             : clamped;
}

Value silu(RecipeBuilder &e, Value x) {
  Value clamped = clampForSigmoid(e, x);
  return e.mul(factorOfGate(e, x, clamped),
               logistic(e, clamped, float(codeOfDecay)));
}

Value geluTanh(RecipeBuilder &e, Value x) {
  // Where the sigmoid's argument reaches the floors of clampForSigmoid.
  Value clamped = e.atLeast(
      x, e.machine() == MachineKind::Blackhole ? -10.03125 : -9.9609375);
  Value slope = e.fma(e.mul(clamped, clamped), float(geluCubic * codeOfDecay),
                      float(geluLinear * codeOfDecay));
  return e.mul(factorOfGate(e, x, clamped), logistic(e, clamped, slope));
}

Value hyperbolicTangent(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), 3.75);
  return e.copySign(e.mul(a, e.horner(a, coefficients::narrowTanh, e.gain())),
                    x);
}

/// max(x, 0) - |x| * Phi(-|x|). One polynomial gives the code of the normal
/// distribution Phi, which at the clamp is among those that give zero.
Value gelu(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), 12.78);
  ArrayRef<float> logPhi = coefficients::sfpuLogPhi;
  Value code = e.fma(e.horner(a, logPhi.drop_front(), negative.step()), a,
                     negative.origin(logPhi.front()));
  return e.fma(a, decode(e, code), e.atLeast(x, 0));
}

/// sigmoid(2 * scale * x). The lines meet at the joints, so it is monotonic.
static Value lookUpSigmoid(RecipeBuilder &e, Value x, float scale) {
  static constexpr std::array<float, 3> slopes = {0.40625, 0.09375, 0};
  static constexpr std::array<float, 3> intercepts = {0, 0.3125, 0.5};
  Value scaled = e.mul(x, scale);
  // The last slope, 0, would turn an infinity into NaN. The float before a
  // positive one is finite.
  if (e.rangeOf(x).mayBeInfinite())
    scaled = e.copySign(e.value(e.onBits<arith::SubIOp>(
                            e.fma(e.abs(x), scale, smallestNormal), 1U)),
                        x);
  return e.add(e.applyWith<lw::LookupOp>(scaled, ArrayRef<float>(slopes),
                                         ArrayRef<float>(intercepts)),
               0.5F);
}

Value fastSigmoid(RecipeBuilder &e, Value x) {
  return lookUpSigmoid(e, x, 0.5);
}

Value fastSilu(RecipeBuilder &e, Value x) {
  return gated(e, x, fastSigmoid(e, x));
}

/// x * sigmoid(1.702 x).
Value fastGelu(RecipeBuilder &e, Value x) {
  return gated(e, x, lookUpSigmoid(e, x, 0.8515625));
}

Value fastTanh(RecipeBuilder &e, Value x) {
  static constexpr std::array<float, 6> slopes = {0.9375,   0.609375, 0.28125,
                                                  0.109375, 0.03125,  0};
  static constexpr std::array<float, 6> intercepts = {
      0, 0.1640625, 0.4921875, 0.75, 0.90625, 1};
  Value a = e.rangeOf(x).mayBeInfinite() ? e.atMost(e.abs(x), 4) : x;
  return e.copySign(e.applyWith<lw::LookupOp>(a, ArrayRef<float>(slopes),
                                              ArrayRef<float>(intercepts)),
                    x);
}

} // namespace lanewise::recipes::sfpu
