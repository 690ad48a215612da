#include "verify/check/Activations.h"

#include "verify/check/Functions.h"
#include "llvm/ADT/StringRef.h"

using namespace lanewise;
using namespace lanewise::check;
using RealFunction = std::function<double(double)>;

static Term tanhSlope(double x) {
  return withFactor(4 * sigmoidSlope(2 * x), sigmoidSlope(2 * x));
}

/// `below` up to `corner`, and `above` past it.
static Term pieces(double x, double corner, Term below, Term above) {
  if (std::isnan(x))
    return x;
  if (x != corner)
    return x < corner ? below : above;
  // Measured from the steeper side, whose rounding is the larger.
  Term either = {std::abs(above.value) > std::abs(below.value) ? above.value
                                                               : below.value,
                 std::abs(above.value - below.value) * (1 + 0x1p-7)};
  if (below.cut != Term::Cut::No || above.cut != Term::Cut::No)
    either.cut = Term::Cut::Maybe;
  either.isAtCorner = true;
  return either;
}

/// x * weight(x), for a weight that rises from 0 to 1.
static Curve selfGated(const RealFunction &weight,
                       const RealFunction &weightSlope, double tailError = 0) {
  auto allow = [=](double x, Term term) {
    if (x < -1)
      term.slack = std::max(term.slack, tailError * std::abs(term.value));
    return withFactor(term, weight(x));
  };
  return {[=](double x) { return allow(x, weighted(x, weight(x))); },
          [=](double x) {
            return allow(x, sum(weight(x), weighted(x, weightSlope(x))));
          }};
}

static Curve sigmoidGated(double alpha, double tailError) {
  return selfGated([=](double x) { return sigmoid(alpha * x); },
                   [=](double x) { return alpha * sigmoidSlope(alpha * x); },
                   tailError);
}

/// For a kernel that clamps x where its result has vanished in f32.
static Curve withFloor(Curve curve) {
  curve.slope = [slope = curve.slope](double x) {
    Term term = slope(x);
    if (x < 0 && std::abs(term.value) < 0x1p-149)
      term.cut = Term::Cut::Maybe;
    return term;
  };
  return curve;
}

static Curve geluCurve() {
  return selfGated(normalCdf, normalDensity, geluTailError);
}

static Curve geluTanhCurve() {
  return selfGated([](double x) { return sigmoid(geluTanhArgument(x)); },
                   geluTanhWeightSlope, geluTailError);
}

static Curve mishCurve() {
  return selfGated(
      [](double x) { return std::tanh(softplus(x)); },
      [](double x) { return tanhSlope(softplus(x)).value * sigmoid(x); });
}

static Curve hardswishCurve() {
  return {[](double x) { return weighted(x, std::clamp(x + 3, 0.0, 6.0) / 6); },
          [](double x) {
            return pieces(x, -3, cutOff(), pieces(x, 3, sum(x / 3, 0.5), 1));
          }};
}

static Curve relu() {
  return {[](double x) { return std::max(x, 0.0); },
          [](double x) { return pieces(x, 0, cutOff(), 1); }};
}

static Curve leakyRelu(double slope) {
  if (static_cast<float>(slope) == 0)
    return relu();
  return {
      [=](double x) { return x > 0 ? x : withFactor(weighted(x, slope), x); },
      [=](double x) { return pieces(x, 0, slope, 1); }};
}

static Curve elu(double alpha) {
  return {
      [=](double x) { return x > 0 ? x : product({alpha, std::expm1(x)}); },
      [=](double x) { return pieces(x, 0, product({alpha, std::exp(x)}), 1); }};
}

static Curve softcap(double cap) {
  return {[=](double x) {
            return withFactor(cap * std::tanh(x / cap),
                              std::min(std::abs(x), std::abs(x / cap)));
          },
          [=](double x) {
            // The slope magnifies the rounding of x / cap. In the tails this is
            // far less than the 2^-20 that 1 - tanh^2, as a sum, would get.
            Term slope = tanhSlope(x / cap);
            slope.slack +=
                weighted(8 + 2 * std::abs(x / cap), slope.value * 0x1p-23);
            return slope;
          }};
}

static Curve identity() {
  return {[](double x) { return x; }, [](double) { return 1; }};
}

/// gpt-oss's: min(gate, limit) goes through a sigmoid gate, and up is clamped
/// on both sides, then raised by one.
static Activation clampedSwiglu(double alpha, double limit) {
  Curve open = sigmoidGated(alpha, geluTailError);
  Curve gate = {
      [=](double x) {
        Term term = open.value(std::min(x, limit));
        // Like gpt-oss's own code, it multiplies -infinity by a gate of 0.
        term.mayOverflow |= x == -infinity;
        return term;
      },
      [=](double x) { return pieces(x, limit, open.slope(x), cutOff()); }};
  Curve up = {[=](double x) { return std::clamp(x, -limit, limit) + 1; },
              [=](double x) {
                return pieces(x, -limit, cutOff(),
                              pieces(x, limit, 1, cutOff()));
              }};
  return {gate, up};
}

static std::optional<Curve> findCurve(llvm::StringRef name, KeyReader &keys) {
  auto exp = [](double x) { return std::exp(x); };
  auto tanh = [](double x) { return std::tanh(x); };
  auto positive = [](double x) { return std::max(x, 0.0); };
  if (name == "exp")
    return Curve{exp, exp, {0, infinity}, true};
  if (name == "sigmoid")
    return Curve{sigmoid, sigmoidSlope, {0, 1}, true};
  if (name == "tanh")
    return Curve{tanh, tanhSlope, {-1, 1}, true};
  if (name == "relu")
    return relu();
  if (name == "relu2")
    return Curve{[=](double x) { return positive(x) * positive(x); },
                 [](double x) { return pieces(x, 0, cutOff(), 2 * x); }};
  if (name == "leaky_relu")
    return leakyRelu(keys.number("slope", 0.01));
  if (name == "elu")
    return elu(keys.number("alpha", 1));
  if (name == "silu")
    return sigmoidGated(1, 0);
  if (name == "quick_gelu")
    return withFloor(sigmoidGated(1.702, geluTailError));
  if (name == "gelu")
    return geluCurve();
  if (name == "gelu_tanh")
    return geluTanhCurve();
  if (name == "softplus")
    return Curve{softplus, sigmoid};
  if (name == "mish")
    return withFloor(mishCurve());
  if (name == "hardswish")
    return hardswishCurve();
  if (name == "softcap")
    return softcap(keys.number("cap", 50));
  return name == "dropout" ? std::optional(identity()) : std::nullopt;
}

std::optional<Activation> check::findActivation(std::string_view kernel,
                                                KeyReader &keys) {
  if (kernel == "swiglu_clamped")
    return clampedSwiglu(keys.number("alpha", 1.702),
                         static_cast<float>(keys.number("limit", 7)));
  llvm::StringRef name = kernel;
  name.consume_back("_via_exp2");
  bool isGated = name.consume_back("_and_mul");
  std::optional<Curve> curve = findCurve(name, keys);
  if (!curve)
    return std::nullopt;
  return Activation{*curve, isGated ? std::optional(identity()) : std::nullopt};
}
