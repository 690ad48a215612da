// Interval arithmetic on f32. Bounds are computed in double precision with
// basic operations only, so they do not depend on the host's libm.

#include "ir/FloatRange.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace lanewise {

static float roundUp(double bound) {
  if (bound > largestFloat)
    return infinity;
  if (bound < -largestFloat)
    return -largestFloat;
  if (bound <= 0 && bound > -smallestNormal)
    return 0;
  auto nearest = static_cast<float>(bound);
  return nearest < bound ? std::nextafter(nearest, infinity) : nearest;
}

FloatRange FloatRange::between(double lo, double hi, NaNKind nan) {
  return {-roundUp(-lo), roundUp(hi), nan};
}

FloatRange FloatRange::of(float constant) {
  bool fitsBf16 = (std::bit_cast<uint32_t>(constant) & 0xffff) == 0;
  if (std::isnan(constant))
    return {infinity, -infinity, fitsBf16 ? NaNKind::Moved : NaNKind::Any,
            true};
  return {-roundUp(-constant), roundUp(constant), NaNKind::Never, fitsBf16};
}

NaNKind propagateNaN(NaNKind a, NaNKind b, bool invalid) {
  if (a == NaNKind::Never && b == NaNKind::Never && !invalid)
    return NaNKind::Never;
  return std::max({a, b, NaNKind::Clean});
}

FloatRange join(const FloatRange &a, const FloatRange &b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), std::max(a.nan, b.nan),
          a.fitsBf16 && b.fitsBf16};
}

FloatRange narrowed(const FloatRange &a, const FloatRange &b) {
  FloatRange both = {std::max(a.lo, b.lo), std::min(a.hi, b.hi),
                     std::min(a.nan, b.nan), a.fitsBf16};
  return both.isAlwaysNaN() ? a : both;
}

/// The range of an operation that takes its extremes at its operands' bounds.
template <typename Operation>
static FloatRange fromCorners(const FloatRange &a, const FloatRange &b,
                              bool invalid, Operation operation) {
  NaNKind nan = propagateNaN(a.nan, b.nan, invalid);
  if (a.isAlwaysNaN() || b.isAlwaysNaN())
    return {infinity, -infinity, nan};
  auto [lo, hi] = std::minmax({operation(a.lo, b.lo), operation(a.lo, b.hi),
                               operation(a.hi, b.lo), operation(a.hi, b.hi)});
  return FloatRange::between(lo, hi, nan);
}

FloatRange operator-(const FloatRange &a) {
  return {-a.hi, -a.lo, a.nan, a.fitsBf16};
}

FloatRange operator+(const FloatRange &a, const FloatRange &b) {
  bool invalid = (a.hi == infinity && b.lo == -infinity) ||
                 (a.lo == -infinity && b.hi == infinity);
  return fromCorners(a, b, invalid,
                     [](double x, double y) { return x == -y ? 0 : x + y; });
}

FloatRange operator*(const FloatRange &a, const FloatRange &b) {
  bool invalid = (a.mayBeZero() && b.mayBeInfinite()) ||
                 (a.mayBeInfinite() && b.mayBeZero());
  return fromCorners(a, b, invalid, [](double x, double y) {
    return x == 0 || y == 0 ? 0 : x * y;
  });
}

FloatRange operator/(const FloatRange &a, const FloatRange &b) {
  FloatRange inverse = b.mayBeZero()
                           ? FloatRange()
                           : FloatRange::between(1.0 / b.hi, 1.0 / b.lo);
  bool invalid = (a.mayBeZero() && b.mayBeZero()) ||
                 (a.mayBeInfinite() && b.mayBeInfinite());
  return (a * inverse).withNaN(propagateNaN(a.nan, b.nan, invalid));
}

FloatRange magnitude(const FloatRange &a) {
  if (a.isAlwaysNaN())
    return a;
  return {std::max({a.lo, -a.hi, 0.0F}), std::max(-a.lo, a.hi), a.nan,
          a.fitsBf16};
}

FloatRange square(const FloatRange &a) {
  return (magnitude(a) * magnitude(a))
      .withNaN(propagateNaN(a.nan, a.nan, /*invalid=*/false));
}

FloatRange maximum(const FloatRange &a, const FloatRange &b) {
  FloatRange either = join(a, b);
  either.lo = std::max(a.lo, b.lo);
  return either;
}

FloatRange minimum(const FloatRange &a, const FloatRange &b) {
  return -maximum(-a, -b);
}

FloatRange approximately(const FloatRange &exact) {
  constexpr float tiny = 0x1p-110;
  FloatRange result = exact * FloatRange::between(0.875, 1.125);
  result.lo = result.lo > 0 && result.lo < tiny ? 0 : result.lo;
  result.hi = result.hi < 0 && result.hi > -tiny ? 0 : result.hi;
  return result;
}

} // namespace lanewise
