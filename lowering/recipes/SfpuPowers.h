// Powers of two on the SFPU, where each instruction and each constant counts.

#ifndef LANEWISE_LOWERING_RECIPES_SFPUPOWERS_H
#define LANEWISE_LOWERING_RECIPES_SFPUPOWERS_H

#include "lowering/recipes/SharedSteps.h"

namespace lanewise::recipes::sfpu {

/// The logarithm of a positive constant, with basic operations only.
double log2Of(double x);

/// One SFPLOADI can load an fp16, of 11 bits, or a bf16, of 8.
float shortened(double x, int bits = 11);

/// The polynomial times the builder's gain. Its last `shortCount` coefficients
/// are shortened.
Value hornerWithGain(RecipeBuilder &e, Value x,
                     llvm::ArrayRef<float> coefficients, size_t shortCount);

/// t = x * (linear + cubic * x^2)
struct Argument {
  Value x;
  double linear = 1;
  double cubic = 0;
};

/// t, clamped to `radius` around `centre`.
struct Window {
  /// The ends move by a little, so that the centre loads in one cycle.
  static Window between(double low, double high);

  double radius = 0;
  double centre = 0;
};

/// Clamps by overflow. One multiply-add makes the window's ends infinite, and
/// subtracting 1 from the bits makes them the largest finite numbers. That is
/// one cycle more than scaling, where two SFPSWAPs take four. NaN stays NaN on
/// Blackhole, and becomes an infinity on Wormhole.
class Saturated {
public:
  /// The sum must never be zero, so in a window around 0 `addend` stands in for
  /// its centre. A tiny t is then off by addend * radius / 2^128.
  Saturated(RecipeBuilder &e, Argument t, Window window, float addend = 1);

  /// What `scaled` multiplies by. It must be a normal number.
  static float unitOf(double slope, Window window) {
    return float(slope * window.radius * 0x1p-128);
  }
  /// slope * t + intercept, in one multiply-add.
  Value scaled(double slope, double intercept) const;
  /// slope * (t - centre) + addend.
  Value scaled(double slope, Value addend) const;
  /// 1 if t is below the window's centre, and otherwise 0.
  Value isBelowCentre() const {
    return e->onBits<mlir::arith::ShRUIOp>(y, 31U);
  }
  /// A constant that it needs anyway, far below the window.
  float floor() const { return -std::abs(factor); }

private:
  RecipeBuilder *e;
  Window window;
  float factor;
  Value y;
};

/// t = k + u, for a whole k from -127 to 128.
struct Split {
  /// t is counted from the window's centre.
  Split(RecipeBuilder &e, const Saturated &t)
      : Split(e, [&](Value addend) { return t.scaled(1, addend); }) {}
  /// `plus` gives t plus its argument, rounded once.
  Split(RecipeBuilder &e, llvm::function_ref<Value(Value)> plus);

  /// scale * 2^t + addend. The power is within 0.02%, and its error vanishes
  /// where t is `root`.
  Value exactAt(RecipeBuilder &e, double root, double scale,
                float addend = 0) const;

  /// 2^k, which is zero and infinite at the ends.
  Value power;
  /// From -0.5 to 0.5, or NaN if t was.
  Value fraction;
};

/// A *code* holds t as a fixed-point number in its mantissa. Shifted left by 8
/// it is the float z = s * m, where s is a power of two and m = 1 + frac(t).
/// Then s * (m^3 + 6m + 6) is 13 * 2^t to within 0.028%.
struct Coding {
  /// log2 of the cubic's 13, moved to the middle of its error.
  static constexpr double log2OfCubic = 3.70003;
  /// The least 2^t with a code. It decodes to zero.
  static constexpr double lowest = log2OfCubic - 126.5;

  double step() const { return base / 256.0; }
  /// t * step() + origin(offset) decodes to 2^(t + offset).
  double origin(double offset) const {
    return base + (127 - log2OfCubic + offset) * step();
  }
  Value encode(const Saturated &t, double offset) const {
    return t.scaled(step(), origin(offset));
  }

  /// Codes lie between this and twice this. The shift moves the lowest bit of
  /// their exponent into the sign.
  double base;
};

inline constexpr Coding negative = {16};
inline constexpr Coding positive = {32};

/// The float z that `code` holds.
Value unpack(RecipeBuilder &e, Value code);

/// The power of two that `code` stands for, plus `addend`. It loses NaN.
Value decode(RecipeBuilder &e, Value code, Float addend = 0.0F);

/// `y`, made NaN where x was. `witness` is finite for every number x, and NaN
/// or infinite otherwise, as anything computed from Saturated is.
Float carryNaN(RecipeBuilder &e, Value x, Value witness, Float y);

/// A polynomial whose leading coefficient is 1, plus `constant`. `terms` are
/// its other coefficients, constant term first.
Value monic(RecipeBuilder &e, Value t, llvm::ArrayRef<float> terms,
            double constant);

/// |x|, clamped to the window and scaled by `unit`: a bf16, for SFPMULI.
Value scaledMagnitude(RecipeBuilder &e, Value x, Window window, float unit);

/// A first guess at 1/d. On Wormhole it is -3/d to within 2.1%: subtracting
/// bits can guess that far more closely.
Value guessReciprocal(RecipeBuilder &e, Value d);
/// A power of two's exponent at which d is finite, but that guess is zero.
double vanishingExponent(const RecipeBuilder &e);
/// With g that guess, g * newtonFactor(d, g) is this over d, to within 2.2e-4.
double newtonNumerator(const RecipeBuilder &e);
Value newtonFactor(RecipeBuilder &e, Value d, Value g);
/// -1/d, to within 2.2e-4.
Value negatedReciprocal(RecipeBuilder &e, Value d);

/// Whether x is an input that multiplies its gate unclamped. A NaN then
/// rides in that factor, and needs no other help.
bool isPlainFactor(RecipeBuilder &e, Value x);

/// x, with the most negative finite number in place of -infinity, whose product
/// with a gate of zero would be NaN. `isDeep` is an integer that is subtracted
/// from the bits: 1 for an x far below zero, and 0 from x = -0 up.
Value finiteFactor(RecipeBuilder &e, Value x, Value isDeep);

/// For a positive float, 1 if it is at least 2, and otherwise 0.
Value reachesTwo(RecipeBuilder &e, Value power);

} // namespace lanewise::recipes::sfpu

#endif // LANEWISE_LOWERING_RECIPES_SFPUPOWERS_H
