// bf16 derivatives for the SFPU. With d = L * (1 + e^-u), its guess g and
// h = d * g, one Newton step for 1 / d^2 serves both factors of the sigmoid.

#include "lowering/recipes/Rounding.h"
#include "lowering/recipes/SfpuPowers.h"

using namespace mlir;

namespace lanewise::recipes::sfpu {

/// g * squareStep(h) * h is this over d, in the middle of its error.
static double squareNumerator(const RecipeBuilder &e) {
  return e.onWormhole() ? 13.5 * 0.99934 : 0.5;
}

static Value squareStep(RecipeBuilder &e, Value g, Value h) {
  return e.onWormhole() ? e.mul(g, e.add(h, 4.5F))
                        : e.mul(e.neg(g), e.add(h, -1.5F));
}

/// From where L * 2^t is zero to where the guess is.
static Window windowFor(const RecipeBuilder &e, double scale) {
  return Window::between(Coding::lowest - log2Of(scale),
                         vanishingExponent(e) - log2Of(scale));
}

namespace {
/// What s(u) and s(u) * s(-u) share, for u = rate * x.
struct Bell {
  /// `height` multiplies the slope.
  Bell(RecipeBuilder &e, Value x, double rate, double height)
      : scale(shortened(squareNumerator(e) / (height * e.gain()))) {
    Saturated t(e, {x, -rate * std::numbers::log2e}, windowFor(e, scale));
    Value code = positive.encode(t, log2Of(scale));
    Value decay = decode(e, code, carryNaN(e, x, code, 0.0F));
    Value d = e.add(decay, scale);
    g = guessReciprocal(e, d);
    Value part = e.mul(decay, g);
    // Wormhole's guess overwrites d.
    h = e.onWormhole() ? e.fma(g, scale, part) : e.mul(d, g);
    slope = e.mul(part, e.onWormhole() ? squareStep(e, g, h)
                                       : e.mul(g, e.fma(e.neg(d), g, 1.5F)));
  }

  float scale;
  Value g, h, slope;
};
} // namespace

/// scale / d, times the gain.
static Value gateOf(RecipeBuilder &e, Value g, Value h, float scale) {
  double size = scale * e.gain() / newtonNumerator(e);
  return e.mul(g, e.onWormhole()
                      ? e.fma(h, shortened(size), 6 * shortened(size))
                      : e.fma(e.neg(h), scale, shortened(scale + size)));
}

Value sigmoidSlope(RecipeBuilder &e, Value x) { return Bell(e, x, 1, 1).slope; }
Value tanhSlope(RecipeBuilder &e, Value x) { return Bell(e, x, 2, 4).slope; }

Value sigmoidBesideSlope(RecipeBuilder &e, Value x) {
  Bell bell(e, x, 1, 1);
  return gateOf(e, bell.g, bell.h, bell.scale);
}

namespace {
/// What x * s(u) and its derivative share.
///
/// The derivative has a root, near which it shows every error of e^-u. So that
/// error must vanish there. For a bf16 input, the code's origin is nudged until
/// the cubic's error does, at the bf16 values beside the root. Other inputs
/// come closer than a code resolves, and take a Split. Both are tuned to the
/// gain that a store usually wants; another gain costs a product.
class Logistic {
public:
  static Logistic ofSilu(RecipeBuilder &e, Value x);
  static Logistic ofGeluTanh(RecipeBuilder &e, Value x);

  Value gate() const { return gateOf(*e, g, h, scale); }
  /// x * s(u).
  Value gated(Value x) const {
    return isPlainFactor(*e, x) ? e->mul(gate(), finiteFactor(*e, x, isDeep))
                                : recipes::gated(*e, x, gate());
  }
  Value slope() const;

private:
  explicit Logistic(RecipeBuilder &e)
      : e(&e), usualGain(e.onWormhole() ? awayGain : truncationGain),
        // Few bits make its product with g exact, and so 1 - s zero for large
        // u.
        scale(shortened(squareNumerator(e) / usualGain)) {}

  void invert(Value d, Value power) {
    g = guessReciprocal(*e, d);
    h = e->mul(d, g);
    isDeep = reachesTwo(*e, power);
  }
  void invertCode(Value code) {
    invert(decode(*e, code, scale), unpack(*e, code));
  }
  /// `root` is the u at which the slope is zero.
  void invertSplit(const Split &split, double root) {
    invert(split.exactAt(*e, -root * std::numbers::log2e, scale, scale),
           split.power);
  }
  /// The largest exponent of a Split, at which the guess is zero.
  double reach() const {
    return std::min(vanishingExponent(*e) - log2Of(scale), 127.25);
  }

  RecipeBuilder *e;
  double usualGain;
  float scale;
  Value g, h, isDeep;
  /// x * u'(x), which is NaN if x is.
  Value stretch;
};
} // namespace

Logistic Logistic::ofSilu(RecipeBuilder &e, Value x) {
  Logistic logistic(e);
  if (!isBf16Input(x)) {
    Saturated t(e, {x, -std::numbers::log2e}, {logistic.reach()});
    logistic.invertSplit(Split(e, t), -1.2784645427610738);
    logistic.stretch = t.scaled(-std::numbers::ln2, 0.0);
    return logistic;
  }
  double nudge = e.onWormhole() ? -4.4e-4 : -1e-4;
  Saturated t(e, {x, -std::numbers::log2e}, windowFor(e, logistic.scale));
  logistic.invertCode(positive.encode(t, log2Of(logistic.scale) + nudge));
  // An infinite x then gives NaN. A clamp would cost 96 cycles a tile, and 220
  // or more beside SiLU itself.
  logistic.stretch =
      isPlainFactor(e, x) ? x : t.scaled(-std::numbers::ln2, 0.0);
  return logistic;
}

/// With t = k * x, x * u'(x) is t * (t^2 + c), and u follows from the same sum.
Logistic Logistic::ofGeluTanh(RecipeBuilder &e, Value x) {
  Logistic logistic(e);
  double nudge = e.onWormhole() ? -3.1e-4 : -2.7e-4;
  constexpr double k = 0.5982024430055742, c = geluLinear / k;
  static_assert(k * k * k - 3 * geluCubic < 1e-9 &&
                3 * geluCubic - k * k * k < 1e-9);
  bool isCoded = isBf16Input(x);
  Window codes = windowFor(e, logistic.scale);
  double deepest = isCoded ? codes.radius + codes.centre : logistic.reach();
  double low = -6;
  for (int step = 0; step < 6; ++step)
    low -= (low * (low * low / 3 + c) + deepest * std::numbers::ln2) /
           (low * low + c);
  // Blackhole's codes do not reach as far the other way. Both centres are free.
  double centre = e.onWormhole() || !isCoded ? 0 : -1;
  Value t = Saturated(e, {x, k}, {centre - low, centre}).scaled(1, 0.0);
  Value sum = e.fma(t, t, float(c));
  double step = -std::numbers::log2e * (isCoded ? positive.step() : 1);
  Value rate = e.fma(sum, float(step / 3), float(step * c * 2 / 3));
  if (isCoded)
    logistic.invertCode(
        e.fma(t, rate, float(positive.origin(log2Of(logistic.scale) + nudge))));
  else
    logistic.invertSplit(
        Split(e, [&](Value addend) { return e.fma(t, rate, addend); }),
        -1.2311548723318988);
  logistic.stretch = e.mul(t, sum);
  return logistic;
}

/// s * (1 + stretch * (1 - s))
Value Logistic::slope() const {
  Value rest =
      e->onWormhole() ? e->fma(g, -scale, h) : e->fma(e->neg(g), scale, h);
  return e->mul(e->mul(e->fma(stretch, rest, h), squareStep(*e, g, h)),
                float(e->gain() / usualGain));
}

Value siluSlope(RecipeBuilder &e, Value x) {
  return Logistic::ofSilu(e, x).slope();
}

Value geluTanhSlope(RecipeBuilder &e, Value x) {
  return Logistic::ofGeluTanh(e, x).slope();
}

/// A code loses NaN, which only a plain factor brings back.
static bool sharesGate(RecipeBuilder &e, Value x) {
  return !isBf16Input(x) || isPlainFactor(e, x);
}

Value siluBesideSlope(RecipeBuilder &e, Value x) {
  if (!sharesGate(e, x))
    return silu(e, x);
  Logistic logistic = Logistic::ofSilu(e, x);
  return isBf16Input(x) ? e.mul(logistic.gate(), x) : logistic.gated(x);
}

Value geluTanhBesideSlope(RecipeBuilder &e, Value x) {
  return sharesGate(e, x) ? Logistic::ofGeluTanh(e, x).gated(x)
                          : geluTanh(e, x);
}

Value mishSlope(RecipeBuilder &e, Value x) {
  constexpr double root = -1.1924312145154952;
  x = e.atMost(e.atLeast(x, -88), flatMish);
  Split split(e, [&](Value addend) { return e.fma(x, log2e, addend); });
  return mishSlopeFrom(e, x, split.exactAt(e, root * std::numbers::log2e, 1));
}

/// At -|x| the slope is (root - |x|) times a positive function, whose code is a
/// polynomial. At |x| it is 1 less that.
Value geluSlope(RecipeBuilder &e, Value x) {
  constexpr Window window = {13.05};
  constexpr double unit = -0x95p-133, root = geluSlopeRoot;
  Value t = scaledMagnitude(e, x, window, unit);
  Value code = monic(e, t, coefficients::monicGeluSlope,
                     Coding{0x1p19}.origin(log2Of(e.gain())));
  Value below = e.mul(e.add(t, float(-root * unit * 0x1p128 / window.radius)),
                      decode(e, code));
  return e.select(e.hasSignBit(x), below, e.sub(float(e.gain()), below));
}

} // namespace lanewise::recipes::sfpu
