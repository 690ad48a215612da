// True values that carry the allowances which the contract gives them.

#ifndef LANEWISE_VERIFY_CHECK_TERM_H
#define LANEWISE_VERIFY_CHECK_TERM_H

#include "verify/check/Interval.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <initializer_list>

namespace lanewise::check {

struct Term {
  Term(double value, double slack = 0) : value(value), slack(slack) {}

  double value;
  /// An absolute error that is allowed whatever the type.
  double slack;
  /// Some of its factors overflow f32 together, though the whole may not.
  bool mayOverflow = false;
};

/// `term`, which may count as zero if `factor`, a part of it, is tiny.
inline Term withFactor(Term term, double factor) {
  if (std::abs(factor) < tinyValue)
    term.slack = std::max(term.slack, std::abs(term.value));
  return term;
}

/// The factors may be multiplied in any order.
inline Term product(std::initializer_list<Term> factors) {
  Term result = 1;
  double smallest = 1, largest = 1;
  for (const Term &factor : factors) {
    if (std::isnan(factor.value))
      return factor;
    double size = std::abs(factor.value);
    result.slack =
        (result.slack == 0 ? 0 : result.slack * size) +
        (factor.slack == 0 ? 0 : factor.slack * std::abs(result.value));
    result.value *= factor.value;
    result.mayOverflow |= factor.mayOverflow;
    smallest *= std::min(size, 1.0);
    largest *= std::max(size, 1.0);
  }
  result.mayOverflow |=
      largest > FLT_MAX &&
      (smallest < tinyValue || std::abs(result.value) <= FLT_MAX);
  return withFactor(result, smallest);
}

/// A sum that can cancel.
inline Term sum(Term a, Term b) {
  double larger = std::max(std::abs(a.value), std::abs(b.value));
  Term result = {a.value + b.value, a.slack + b.slack + 0x1p-20 * larger};
  result.mayOverflow = a.mayOverflow || b.mayOverflow || larger > FLT_MAX;
  return result;
}

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_TERM_H
