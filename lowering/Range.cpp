// Interval arithmetic on f32. Bounds are computed in double precision with
// basic operations only, so they do not depend on the host's libm.

#include "lowering/Range.h"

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

Range Range::between(double lo, double hi, NaNKind nan) {
  return {-roundUp(-lo), roundUp(hi), nan};
}

Range Range::of(float constant) {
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

Range join(const Range &a, const Range &b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), std::max(a.nan, b.nan),
          a.fitsBf16 && b.fitsBf16};
}

/// The range of an operation that takes its extremes at its operands' bounds.
template <typename Operation>
static Range fromCorners(const Range &a, const Range &b, bool invalid,
                         Operation operation) {
  NaNKind nan = propagateNaN(a.nan, b.nan, invalid);
  if (a.isAlwaysNaN() || b.isAlwaysNaN())
    return {infinity, -infinity, nan};
  auto [lo, hi] = std::minmax({operation(a.lo, b.lo), operation(a.lo, b.hi),
                               operation(a.hi, b.lo), operation(a.hi, b.hi)});
  return Range::between(lo, hi, nan);
}

Range operator-(const Range &a) { return {-a.hi, -a.lo, a.nan, a.fitsBf16}; }

Range operator+(const Range &a, const Range &b) {
  bool invalid = (a.hi == infinity && b.lo == -infinity) ||
                 (a.lo == -infinity && b.hi == infinity);
  return fromCorners(a, b, invalid,
                     [](double x, double y) { return x == -y ? 0 : x + y; });
}

Range operator*(const Range &a, const Range &b) {
  bool invalid = (a.mayBeZero() && b.mayBeInfinite()) ||
                 (a.mayBeInfinite() && b.mayBeZero());
  return fromCorners(a, b, invalid, [](double x, double y) {
    return x == 0 || y == 0 ? 0 : x * y;
  });
}

Range operator/(const Range &a, const Range &b) {
  Range inverse =
      b.mayBeZero() ? Range() : Range::between(1.0 / b.hi, 1.0 / b.lo);
  bool invalid = (a.mayBeZero() && b.mayBeZero()) ||
                 (a.mayBeInfinite() && b.mayBeInfinite());
  return (a * inverse).withNaN(propagateNaN(a.nan, b.nan, invalid));
}

Range magnitude(const Range &a) {
  if (a.isAlwaysNaN())
    return a;
  return {std::max({a.lo, -a.hi, 0.0F}), std::max(-a.lo, a.hi), a.nan,
          a.fitsBf16};
}

Range square(const Range &a) {
  return (magnitude(a) * magnitude(a))
      .withNaN(propagateNaN(a.nan, a.nan, /*invalid=*/false));
}

Range maximum(const Range &a, const Range &b) {
  Range either = join(a, b);
  either.lo = std::max(a.lo, b.lo);
  return either;
}

Range minimum(const Range &a, const Range &b) { return -maximum(-a, -b); }

} // namespace lanewise
