#include "verify/check/Total.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;

/// What the contract allows each term of a sum that is stored in fewer bits.
static constexpr double narrowTermError = 0x1p-12;

void Total::add(const Expected &term, bool inputsAreFinite) {
  Interval reach = term.bounds.value_or(Interval::of(term.value));
  ++terms;
  areInputsFinite &= inputsAreFinite;
  magnitudes += reach.hasNumbers() ? magnitude(reach).high : 0;
  exact.value += term.value;
  exact.slack += term.slack;
  exact.bounds = *exact.bounds + reach;
  exact.leavesRange |= term.leavesRange;
  exact.nanIsExempt &= term.nanIsExempt || !reach.mayBeNan;
  if (term.kind == Kind::Unspecified || term.mayBeDropped)
    exact.kind = Kind::Unspecified;
  else if (term.kind == Kind::Bounded && exact.kind != Kind::Unspecified)
    exact.kind = Kind::Bounded;
}

Expected Total::expect(ElementType type) const {
  if (magnitudes > FLT_MAX / 2 && exact.bounds->hasNumbers())
    return {.kind = Kind::Unspecified};
  Expected expected = exact;
  // The terms may be added in turn. Their roundings then go both ways, and
  // grow with the root of their number.
  expected.slack += (std::sqrt(terms) + 8) * 0x1p-24 * magnitudes;
  double ofTerms = byteSize(type) < 4 ? narrowTermError * magnitudes : 0;
  expected.bounds =
      widen(*exact.bounds, 0, expected.slack + ofTerms + terms * tinyValue);
  return expected;
}
