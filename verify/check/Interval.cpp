#include "verify/check/Interval.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <initializer_list>

using namespace lanewise;
using namespace lanewise::check;

Interval Interval::of(double value) {
  return std::isnan(value) ? onlyNan() : Interval{value, value};
}

/// The smallest interval around `values`. A NaN among them is only noted.
static Interval spanOf(std::initializer_list<double> values, bool mayBeNan) {
  Interval span = {infinity, -infinity, mayBeNan};
  for (double value : values)
    span = hull(span, Interval::of(value));
  return span;
}

static bool hasInfinity(Interval a) {
  return a.low == -infinity || a.high == infinity;
}

Interval check::hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high),
          a.mayBeNan || b.mayBeNan};
}

Interval check::operator-(Interval a) { return {-a.high, -a.low, a.mayBeNan}; }

Interval check::operator+(Interval a, Interval b) {
  if (!a.hasNumbers() || !b.hasNumbers())
    return Interval::onlyNan();
  return spanOf(
      {a.low + b.low, a.low + b.high, a.high + b.low, a.high + b.high},
      a.mayBeNan || b.mayBeNan);
}

Interval check::operator*(Interval a, Interval b) {
  if (!a.hasNumbers() || !b.hasNumbers())
    return Interval::onlyNan();
  Interval product =
      spanOf({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high},
             a.mayBeNan || b.mayBeNan);
  // A corner that is NaN hides the products of zero and the finite numbers.
  if ((a.contains(0) && hasInfinity(b)) || (b.contains(0) && hasInfinity(a)))
    return hull(product, {0, 0, true});
  return product;
}

Interval check::operator/(Interval a, Interval b) {
  if (!a.hasNumbers() || !b.hasNumbers())
    return Interval::onlyNan();
  bool bothInfinite = hasInfinity(a) && hasInfinity(b);
  bool mayBeNan = a.mayBeNan || b.mayBeNan || bothInfinite ||
                  (a.contains(0) && b.contains(0));
  if (b.contains(0) || bothInfinite)
    return {-infinity, infinity, mayBeNan};
  return spanOf(
      {a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high},
      mayBeNan);
}

Interval check::magnitude(Interval a) {
  return image(a, [](double x) { return std::abs(x); }, -infinity, 0);
}

Interval check::minimum(Interval a, Interval b) {
  if (!a.hasNumbers() || !b.hasNumbers())
    return Interval::onlyNan();
  return {std::min(a.low, b.low), std::min(a.high, b.high),
          a.mayBeNan || b.mayBeNan};
}

Interval check::minimumNumber(Interval a, Interval b) {
  Interval result = minimum(a, b);
  if (a.mayBeNan)
    result = hull(result, b);
  if (b.mayBeNan)
    result = hull(result, a);
  result.mayBeNan = a.mayBeNan && b.mayBeNan;
  return result;
}

Interval check::image(Interval a, double (*function)(double),
                      double domainStart, double turningPoint) {
  if (a.low < domainStart)
    a = {domainStart, a.high, true};
  if (!a.hasNumbers())
    return Interval::onlyNan();
  double atLow = function(a.low);
  if (a.low == a.high)
    return spanOf({atLow}, a.mayBeNan);
  return spanOf({atLow, function(a.high),
                 a.contains(turningPoint) ? function(turningPoint) : atLow},
                a.mayBeNan);
}

Interval check::widen(Interval a, double relative, double absolute) {
  if (!a.hasNumbers())
    return a;
  auto above = [&](double x) {
    return x * (x > 0 ? 1 + relative : 1 - relative) + absolute;
  };
  return {-above(-a.low), above(a.high), a.mayBeNan};
}

static double roundUp(double value) {
  if (value > FLT_MAX)
    return infinity;
  if (value < -FLT_MAX)
    return std::isinf(value) ? value : -FLT_MAX;
  float nearest = static_cast<float>(value);
  return nearest < value ? std::nextafter(nearest, FLT_MAX) : nearest;
}

Interval check::roundOutward(Interval a) {
  return {-roundUp(-a.low), roundUp(a.high), a.mayBeNan};
}

Interval check::allowFlush(Interval a) {
  bool hasSubnormal = a.low < FLT_MIN && a.high > -FLT_MIN;
  return hasSubnormal ? hull(a, {0, 0}) : a;
}
