// Sets of values that f32 arithmetic may give, and arithmetic on them.

#ifndef LANEWISE_VERIFY_CHECK_INTERVAL_H
#define LANEWISE_VERIFY_CHECK_INTERVAL_H

#include <limits>

namespace lanewise::check {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
/// An absolute error below this always passes.
inline constexpr double tinyValue = 0x1p-116;

/// The numbers from `low` to `high`, infinities included, and perhaps NaN. The
/// two zeros are one number.
struct Interval {
  double low = -infinity;
  double high = infinity;
  bool mayBeNan = false;

  static Interval of(double value);
  static Interval onlyNan() { return {infinity, -infinity, true}; }

  bool hasNumbers() const { return low <= high; }
  bool isPoint() const { return low == high && !mayBeNan; }
  bool contains(double value) const { return low <= value && value <= high; }
};

Interval hull(Interval a, Interval b);

// These are exact, but for double's own rounding.
Interval operator-(Interval a);
Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval operator/(Interval a, Interval b);
Interval magnitude(Interval a);
/// NaN if either is.
Interval minimum(Interval a, Interval b);
/// NaN only if both are.
Interval minimumNumber(Interval a, Interval b);

/// The image under `function`, which is NaN below `domainStart`, and monotonic
/// on each side of `turningPoint`.
Interval image(Interval a, double (*function)(double),
               double domainStart = -infinity, double turningPoint = infinity);

Interval widen(Interval a, double relative, double absolute);
/// Moves each end outward to an f32.
Interval roundOutward(Interval a);
/// Adds zero if `a` holds a subnormal f32.
Interval allowFlush(Interval a);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_INTERVAL_H
