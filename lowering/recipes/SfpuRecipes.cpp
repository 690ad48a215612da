// bf16 recipes for the SFPU. Those called rough spend nearly all of a bf16
// store's error budget, to save a cycle or two.

#include "lowering/recipes/SfpuPowers.h"

using namespace mlir;

namespace lanewise::recipes::sfpu {

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

Value scaledPowerOfTwo(RecipeBuilder &e, Value x, double scale) {
  // The highest code overflows as it is decoded.
  Saturated t(e, {x, scale}, Window::between(Coding::lowest, 130));
  Value code = positive.encode(t, log2Of(e.gain()));
  return decode(e, code, carryNaN(e, x, code, 0.0F));
}

/// The window's centre makes the quadratic's middle coefficient 1.
static Value roughPowerOfTwo(RecipeBuilder &e, Value x, double scale) {
  const auto &[constant, linear, square] = coefficients::roughPowerOfTwo;
  Saturated t(e, {x, scale}, {127.499, -log2Of(linear * e.gain())});
  Split split(e, t);
  Value u = split.fraction;
  return e.mul(e.fma(e.fma(u, square / linear, 1.0F), u, constant / linear),
               split.power);
}

Value binaryExponential(RecipeBuilder &e, Value x) {
  return scaledPowerOfTwo(e, x, 1);
}

Value roughExponential(RecipeBuilder &e, Value x) {
  return roughPowerOfTwo(e, x, std::numbers::log2e);
}

Value roughBinaryExponential(RecipeBuilder &e, Value x) {
  return roughPowerOfTwo(e, x, 1);
}

/// max(x, 0), or that times the gain. A product comes first, so on Blackhole a
/// NaN is kept.
static Value ramp(RecipeBuilder &e, Value x, Value witness) {
  if (!e.onWormhole())
    return e.apply<lw::OrderedMaxOp>(e.mustKeepNaN(x)
                                         ? e.normalised(x, e.gain())
                                         : e.mul(x, float(e.gain())),
                                     0.0F);
  Value positive = e.atLeast(x, 0);
  return e.mustKeepNaN(x)
             ? e.fma(positive, float(e.gain()), e.mul(witness, 0.0F))
             : e.mul(positive, float(e.gain()));
}

/// max(x, 0) + log(1 + e^-|x|).
Value softplus(RecipeBuilder &e, Value x) {
  Saturated t(e, {e.abs(x), std::numbers::log2e}, {123});
  Value code = t.scaled(-positive.step(), positive.origin(0));
  Value decay = decode(e, code);
  return e.fma(decay, hornerWithGain(e, decay, coefficients::sfpuUnitLog, 4),
               ramp(e, x, code));
}

//===----------------------------------------------------------------------===//
// The logistic function and its relatives
//===----------------------------------------------------------------------===//

namespace {
struct Gate {
  /// gain / (1 + 2^t), which is exactly zero at the end of its window.
  Value value;
  /// An x for which it is zero.
  float floor;
  /// What `finiteFactor` takes, if x is a plain factor that may be infinite.
  Value isDeep;
};
using GateSteps = Gate (*)(RecipeBuilder &, Argument, bool keepsNaN);
} // namespace

/// The gain goes into the denominator, so the step reuses the cubic's 6.
static Gate gateOnWormhole(RecipeBuilder &e, Argument argument, bool keepsNaN) {
  double scale = -newtonNumerator(e) / e.gain();
  // The usual gain leaves it this close to a number that loads in one cycle.
  if (std::abs(shortened(scale) / scale - 1) < 1e-5)
    scale = shortened(scale);
  // With the argument negated, the sign bit tells that x is below zero.
  bool mirrors = !keepsNaN && e.rangeOf(argument.x).mayBeInfinite();
  double sign = mirrors ? -1 : 1;
  Saturated t(e, {argument.x, sign * argument.linear, sign * argument.cubic},
              {124.5});
  Value code = t.scaled(sign * negative.step(), negative.origin(log2Of(scale)));
  Value d = decode(e, code, float(-scale));
  Value g = guessReciprocal(e, d);
  Float six = keepsNaN ? carryNaN(e, argument.x, code, 6.0F) : 6.0F;
  return {e.mul(g, e.fma(d, g, six)), t.floor(),
          mirrors ? t.isBelowCentre() : Value()};
}

static Value reciprocalOnBlackhole(RecipeBuilder &e, Value d, float twice) {
  Value g = guessReciprocal(e, d);
  return e.mul(g, e.fma(e.neg(d), g, twice));
}

static Gate gate(RecipeBuilder &e, Argument argument, bool keepsNaN) {
  if (e.onWormhole())
    return gateOnWormhole(e, argument, keepsNaN);
  Saturated t(e, argument,
              Window::between(Coding::lowest, vanishingExponent(e)));
  Value code = positive.encode(t, 0);
  Value d =
      decode(e, code, keepsNaN ? carryNaN(e, argument.x, code, 1.0F) : 1.0F);
  return {reciprocalOnBlackhole(e, d, 1 + e.gain()), t.floor(),
          reachesTwo(e, unpack(e, code))};
}

/// For Blackhole. The quadratic's constant term is 1, which the step makes up
/// for. NaN rides in the fraction.
static Gate roughGate(RecipeBuilder &e, Argument argument, bool) {
  const auto &[constant, linear, square] = coefficients::roughPowerOfTwo;
  Saturated t(e, argument, {127});
  Split split(e, t);
  Value power =
      e.horner(split.fraction, {1, linear / constant, square / constant});
  Value d = e.fma(power, split.power, 1.0F);
  return {reciprocalOnBlackhole(e, d, 1 + e.gain() / constant), t.floor(),
          reachesTwo(e, split.power)};
}

static Value gatedBy(GateSteps steps, RecipeBuilder &e, Argument argument) {
  bool isPlain = isPlainFactor(e, argument.x);
  Gate gate = steps(e, argument, /*keepsNaN=*/!isPlain);
  return e.mul(gate.value, isPlain ? finiteFactor(e, argument.x, gate.isDeep)
                                   : e.atLeast(argument.x, gate.floor));
}

static Argument decayOf(Value x) { return {x, -std::numbers::log2e}; }

static Argument geluDecayOf(Value x) {
  return {x, -geluLinear * std::numbers::log2e,
          -geluCubic * std::numbers::log2e};
}

Value sigmoid(RecipeBuilder &e, Value x) {
  return gate(e, decayOf(x), true).value;
}
Value silu(RecipeBuilder &e, Value x) { return gatedBy(gate, e, decayOf(x)); }
Value geluTanh(RecipeBuilder &e, Value x) {
  return gatedBy(gate, e, geluDecayOf(x));
}

Value roughSigmoid(RecipeBuilder &e, Value x) {
  return roughGate(e, decayOf(x), true).value;
}
Value roughSilu(RecipeBuilder &e, Value x) {
  return gatedBy(roughGate, e, decayOf(x));
}
Value roughGeluTanh(RecipeBuilder &e, Value x) {
  return gatedBy(roughGate, e, geluDecayOf(x));
}

/// x * P(d) / d, with d = x^2 + shift. Scaling x makes P's constant term
/// whatever the Newton step gives.
static Value rationalTanh(RecipeBuilder &e, Value x, Window window,
                          double shift, ArrayRef<float> numerator) {
  double k = newtonNumerator(e) / (numerator.front() * e.gain());
  // Blackhole's k alone would make the unit subnormal.
  float shrink = e.onWormhole() ? 1 : 0.25;
  Saturated clamped(e, {x}, window, Saturated::unitOf(k / shrink, window));
  Value t = e.mul(clamped.scaled(k / shrink, 0.0), shrink);
  Value d = e.fma(t, t, float(shift * k * k));
  Value g = guessReciprocal(e, d);
  SmallVector<float> rest;
  for (double scale = e.gain() / k; float term : numerator.drop_front())
    rest.push_back(term * std::exchange(scale, scale / (k * k)));
  rest.back() = shortened(rest.back());
  return e.mul(t, e.fma(g, newtonFactor(e, d, g), e.horner(d, rest)));
}

Value hyperbolicTangent(RecipeBuilder &e, Value x) {
  return rationalTanh(e, x, {4.375}, 2.5, coefficients::sfpuTanh);
}

Value roughTanh(RecipeBuilder &e, Value x) {
  return rationalTanh(e, x, {3.875}, 2.5625, coefficients::roughTanh);
}

/// n / (n + 2) with n = E^2 + 2E and E = e^x. The root of E has a code for
/// every x that Mish passes on, which saves a clamp.
Value tanhOfSoftplus(RecipeBuilder &e, Value x) {
  Value code = e.fma(e.atLeast(x, -170),
                     float(std::numbers::log2e / 2 * positive.step()),
                     float(positive.origin(0)));
  Value root = decode(e, e.atMost(code, 49));
  Value power = e.mul(root, root), plusTwo = e.fma(root, root, 2.0F);
  Value d = e.fma(power, plusTwo, 2.0F);
  Value g = guessReciprocal(e, d);
  Value y = e.mul(e.mul(power, plusTwo), g);
  if (!e.onWormhole())
    return e.mul(y, e.fma(e.neg(d), g, float(1 + e.gain())));
  return e.mul(e.mul(y, newtonFactor(e, d, g)),
               float(e.gain() / newtonNumerator(e)));
}

//===----------------------------------------------------------------------===//
// GELU: max(x, 0) - |x| * Phi(-|x|), with a polynomial for the code of Phi
//===----------------------------------------------------------------------===//

/// At this distance from 0, the code of Phi is among those that give zero.
static constexpr float normalTail = 12.78;

/// Phi(-a), with the sign that `coding` gives it.
static Value lowerTail(RecipeBuilder &e, Value a, Coding coding) {
  ArrayRef<float> logPhi = coefficients::sfpuLogPhi;
  return decode(e, e.fma(e.horner(a, logPhi.drop_front(), coding.step()), a,
                         float(coding.origin(logPhi.front()))));
}

Value gelu(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.abs(x), normalTail);
  return e.fma(a, lowerTail(e, a, negative),
               e.onWormhole() ? e.atLeast(x, 0) : ramp(e, x, {}));
}

/// 2 Phi(-x sqrt(2)).
Value complementaryErrorFunction(RecipeBuilder &e, Value x) {
  Value a = e.atMost(e.mul(e.abs(x), std::numbers::sqrt2_v<float>), normalTail);
  Value phi = lowerTail(e, a, positive);
  return e.mul(e.select(e.hasSignBit(x), e.sub(1.0F, phi), phi),
               float(2 * e.gain()));
}

/// An odd polynomial, up to where the result is nearly 1.
Value errorFunction(RecipeBuilder &e, Value x) {
  // The polynomial is in 2x, since the unit of x itself would be subnormal.
  constexpr Window window = {2.5};
  Value t =
      Saturated(e, {x}, window, Saturated::unitOf(2, window)).scaled(2, 0.0);
  return e.fma(t, e.horner(e.mul(t, t), coefficients::sfpuErf, e.gain()),
               e.onWormhole() ? carryNaN(e, x, t, 0.0F) : 0.0F);
}

Value monic(RecipeBuilder &e, Value t, ArrayRef<float> terms, double constant) {
  Value sum = e.add(t, terms.back());
  for (float term : llvm::reverse(terms.drop_back().drop_front()))
    sum = e.fma(t, sum, term);
  return e.fma(t, sum, float(terms.front() + constant));
}

Value scaledMagnitude(RecipeBuilder &e, Value x, Window window, float unit) {
  // The SFPU has this in a register, and its product with the unit is zero.
  constexpr float addend = 0.8373F;
  return Saturated(e, {e.abs(x)}, window, addend)
      .scaled(unit * 0x1p128 / window.radius, 0.0);
}

/// |x| is scaled so that the leading coefficient is 1. The tiniest |x| vanish
/// in that, which does not show in a stored result.
Value storedGelu(RecipeBuilder &e, Value x) {
  bool isLong = e.onWormhole();
  Coding coding = {isLong ? 0x1p19 : 0x1p17};
  Value t = scaledMagnitude(e, x, {12.87}, isLong ? -0x93p-133 : -0x95p-133);
  Value phi =
      decode(e, monic(e, t,
                      isLong ? ArrayRef<float>(coefficients::monicLogPhi7)
                             : coefficients::monicLogPhi6,
                      coding.origin(log2Of(e.gain()))));
  return e.fma(t, phi, e.mul(e.atLeast(x, 0), float(e.gain())));
}

} // namespace lanewise::recipes::sfpu
