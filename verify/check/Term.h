// True values that carry the allowances which the contract gives them.

#ifndef LANEWISE_VERIFY_CHECK_TERM_H
#define LANEWISE_VERIFY_CHECK_TERM_H

#include "verify/check/Interval.h"
#include "verify/check/Reference.h"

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
  /// A slope that is zero because its input is cut off makes a product zero,
  /// whatever the other factors are. At a corner it may or may not.
  enum class Cut { No, Maybe, Yes } cut = Cut::No;
  /// `slack` reaches to the slope on a corner's other side, before rounding.
  bool isAtCorner = false;
};

inline Term cutOff() {
  Term zero = 0;
  zero.cut = Term::Cut::Yes;
  return zero;
}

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
  result.cut = std::ranges::max(factors, {}, &Term::cut).cut;
  if (result.cut == Term::Cut::Yes)
    return cutOff();
  for (const Term &factor : factors) {
    double size = std::abs(factor.value);
    result.slack =
        (result.slack == 0 ? 0 : result.slack * size) +
        (factor.slack == 0 ? 0 : factor.slack * std::abs(result.value));
    result.value *= factor.value;
    result.mayOverflow |= factor.mayOverflow;
    result.isAtCorner |= factor.isAtCorner;
    smallest *= std::min(size, 1.0);
    largest *= std::max(size, 1.0);
  }
  if (std::isnan(result.value)) {
    // Without a NaN among the factors, it is an overflow times zero.
    result.mayOverflow = std::ranges::none_of(
        factors, [](const Term &factor) { return std::isnan(factor.value); });
    return result;
  }
  // A factor that is computed for a 16-bit result is this inexact.
  result.mayOverflow |=
      largest * (1 + 0x1p-8) > FLT_MAX &&
      (smallest < tinyValue || std::abs(result.value) <= FLT_MAX);
  return withFactor(result, smallest);
}

inline Expected expect(Term term) {
  using Kind = Expected::Kind;
  if (term.cut == Term::Cut::Yes)
    return {0, Kind::Exact};
  if (term.cut == Term::Cut::Maybe && !std::isfinite(term.value))
    return {.kind = Kind::Unspecified};
  Expected expected = {term.value,
                       term.mayOverflow ? Kind::Unspecified : Kind::Rounded,
                       term.slack};
  if (term.isAtCorner)
    expected.bounds = widen(Interval::of(term.value), 0, term.slack);
  return expected;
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
