// Interval arithmetic on f32 that holds on every target: fused or not, with
// subnormals kept or flushed.

#ifndef LANEWISE_IR_FLOATRANGE_H
#define LANEWISE_IR_FLOATRANGE_H

#include <limits>

namespace lanewise {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float quietNaN = std::numeric_limits<float>::quiet_NaN();
inline constexpr float largestFloat = std::numeric_limits<float>::max();
inline constexpr float smallestNormal = std::numeric_limits<float>::min();

/// Which NaNs a value can be. Each kind includes those before it.
enum class NaNKind {
  Never,
  /// A bf16 NaN that was only moved, so its high half is a NaN on any target.
  Moved,
  /// Made by arithmetic from the kind above. Its low 16 bits are zero on IEEE
  /// hardware; on Wormhole its high half may look like an infinity.
  Clean,
  Any,
};

/// The values that an f32 can take. The bounds say nothing of the sign of
/// zero, and are crossed for a value that is always NaN.
struct FloatRange {
  float lo = -infinity;
  float hi = infinity;
  NaNKind nan = NaNKind::Any;
  /// Every value but a NaN is also a bf16, so storing it needs no rounding.
  bool fitsBf16 = false;

  /// Rounds the bounds outward, to zero where they are subnormal.
  static FloatRange between(double lo, double hi, NaNKind nan = NaNKind::Never);
  static FloatRange of(float constant);

  bool mayBeNaN() const { return nan != NaNKind::Never; }
  bool mayBeInfinite() const { return lo == -infinity || hi == infinity; }
  bool mayBeZero() const { return lo <= 0 && hi >= 0; }
  bool isAlwaysNaN() const { return lo > hi; }

  FloatRange withNaN(NaNKind kind) const { return {lo, hi, kind, fitsBf16}; }
};

/// The NaNs of an arithmetic result: those of the operands, and a fresh one if
/// the operation may be `invalid`.
NaNKind propagateNaN(NaNKind a, NaNKind b, bool invalid);

FloatRange join(const FloatRange &a, const FloatRange &b);
/// The values of `a` that are also in `b`. It keeps its bounds if none is.
FloatRange narrowed(const FloatRange &a, const FloatRange &b);
FloatRange operator-(const FloatRange &a);
FloatRange operator+(const FloatRange &a, const FloatRange &b);
FloatRange operator*(const FloatRange &a, const FloatRange &b);
FloatRange operator/(const FloatRange &a, const FloatRange &b);
FloatRange magnitude(const FloatRange &a);
FloatRange square(const FloatRange &a);

/// The smaller or larger of two values, NaN if either is.
FloatRange minimum(const FloatRange &a, const FloatRange &b);
FloatRange maximum(const FloatRange &a, const FloatRange &b);

/// Allows for any recipe's relative error, and for tiny results that vanish.
FloatRange approximately(const FloatRange &exact);

} // namespace lanewise

#endif // LANEWISE_IR_FLOATRANGE_H
