// The numerical contract, applied to one stored element.

#ifndef LANEWISE_VERIFY_CHECK_JUDGE_H
#define LANEWISE_VERIFY_CHECK_JUDGE_H

#include "lanewise/verify/check/Check.h"
#include "verify/check/Reference.h"

namespace lanewise::check {

struct Verdict {
  /// Which promise is the widest for this element, and so measures it.
  enum class Measure { None, Ulps, Allowance };

  std::optional<CheckFault> fault;
  Measure measure = Measure::None;
  /// In ULP, or as a share of the allowance.
  double error = 0;
  /// Absolute where the true value is below 1, and relative above.
  double scaledError = 0;
  /// Past its limit, but within the bounds of the kernel's steps. The error is
  /// then in ULP.
  bool isExcused = false;
};

class Judge {
public:
  /// With Accuracy::Fast, errors are measured but have no limit.
  Judge(ElementType type, Accuracy accuracy);

  /// With `excuseNan`, a NaN passes if the bounds of the steps allow it.
  Verdict operator()(double result, const Expected &expected,
                     bool excuseNan) const;

  /// A narrow type's error must stay below its limit; f32's may reach it.
  double ulpLimit() const { return isNarrow ? 1 : 8; }

private:
  Verdict judge(double result, const Expected &expected, bool excuseNan) const;
  double ulpOf(double value) const;
  double distance(double result, double value) const;
  bool isWithin(double result, Interval bounds) const;
  Verdict measure(double result, const Expected &expected) const;

  bool isInteger, isNarrow, saturates, hasLimit;
  int precision = 0, minExponent = 0, maxExponent = 0;
  double largest = 0, lowest = 0;
  ElementType type;
};

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_JUDGE_H
