// The functions in double precision, straight from their definitions. Each
// gives its limit at an infinity.

#ifndef LANEWISE_VERIFY_CHECK_FUNCTIONS_H
#define LANEWISE_VERIFY_CHECK_FUNCTIONS_H

#include <cmath>
#include <numbers>
#include <string_view>

namespace lanewise::check {

/// The relative error that GELU's forms may have below x = -1.
inline constexpr double geluTailError = 5e-5;

/// A sine or cosine is within its ULPs, or this much.
inline constexpr double waveError = 0x1p-36;
/// On the SFPU, it is NaN for an x beyond this size.
inline constexpr double sfpuWaveRange = 0x1p14;

/// x * weight, for a weight that vanishes faster than x grows.
inline double weighted(double x, double weight) {
  return weight == 0 ? std::copysign(0.0, x) : x * weight;
}

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double sigmoidSlope(double x) { return sigmoid(x) * sigmoid(-x); }
inline double softplus(double x) {
  return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x));
}
inline double normalCdf(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}
inline double normalDensity(double x) {
  return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
}

inline constexpr double geluTanhCubic = 0.044715;
/// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel. This is 2u.
inline double geluTanhArgument(double x) {
  return 2 * std::sqrt(2 / std::numbers::pi) * (x + geluTanhCubic * x * x * x);
}
inline double geluTanhWeightSlope(double x) {
  double inner =
      2 * std::sqrt(2 / std::numbers::pi) * (1 + 3 * geluTanhCubic * x * x);
  return weighted(inner, sigmoidSlope(geluTanhArgument(x)));
}

inline double silu(double x) { return weighted(x, sigmoid(x)); }
inline double gelu(double x) { return weighted(x, normalCdf(x)); }
inline double geluTanh(double x) {
  return weighted(x, sigmoid(geluTanhArgument(x)));
}

/// A whole function of the IR, with its documented error.
struct Function {
  /// Its op's, without the dialect.
  std::string_view name;
  double (*value)(double);
  double (*slope)(double);
  /// It is NaN below this.
  double domainStart = -HUGE_VAL;
  /// It is monotonic on each side of this.
  double turningPoint = HUGE_VAL;
  int ulps = 8;
  bool hasGeluTail = false;
  /// The result's sign there is that of the zero.
  bool hasPoleAtZero = false;
  /// A sine or cosine.
  bool isWave = false;
};

/// Null if there is none.
const Function *findFunction(std::string_view name);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_FUNCTIONS_H
