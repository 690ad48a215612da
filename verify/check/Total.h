// What is expected of a summed view's element, given what is of its terms.

#ifndef LANEWISE_VERIFY_CHECK_TOTAL_H
#define LANEWISE_VERIFY_CHECK_TOTAL_H

#include "verify/check/Reference.h"

namespace lanewise::check {

class Total {
public:
  void add(const Expected &term, bool inputsAreFinite);

  int64_t countTerms() const { return terms; }
  bool hasFiniteInputs() const { return areInputsFinite; }
  /// `type` is what the sum is stored as.
  Expected expect(ElementType type) const;

private:
  /// The sum of the terms' values and of their bounds.
  Expected exact = {.bounds = Interval::of(0), .nanIsExempt = true};
  double magnitudes = 0;
  int64_t terms = 0;
  bool areInputsFinite = true;
};

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_TOTAL_H
