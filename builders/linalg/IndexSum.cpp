#include "builders/linalg/IndexSum.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"

#include <cmath>

using namespace lanewise::importer;

/// Above any tensor's size, and far from overflow.
static constexpr double maxMagnitude = 0x1p50;

std::optional<IndexSum> IndexSum::of(const Index &index) {
  IndexSum sum;
  int64_t place = 1;
  for (const Digit &digit : llvm::reverse(index)) {
    if (digit.dynamic && &digit != &index.front())
      return std::nullopt;
    if (digit.isFixed())
      sum.constant += place * digit.fixed;
    else
      sum.terms[digit] += place;
    place *= digit.extent;
  }
  return sum;
}

std::optional<Index> IndexSum::toIndex(int64_t extent) const {
  if (min() < 0)
    return std::nullopt;
  std::multimap<int64_t, Digit> byPlace;
  for (auto [digit, coefficient] : terms)
    byPlace.emplace(coefficient, digit);

  Index index;
  int64_t place = 1;
  // What lies between the digits comes from the constant.
  auto fillUpTo = [&](int64_t next) {
    if (next < place || next % place != 0 ||
        (!index.empty() && index.front().dynamic))
      return false;
    if (int64_t gap = next / place; gap > 1)
      index.insert(index.begin(),
                   {.extent = gap, .fixed = constant / place % gap});
    return true;
  };
  for (auto [coefficient, digit] : byPlace) {
    if (!fillUpTo(coefficient) || constant / coefficient % digit.extent != 0)
      return std::nullopt;
    index.insert(index.begin(), digit);
    place = coefficient * digit.extent;
  }
  bool fits = mlir::ShapedType::isDynamic(extent)
                  ? std::isinf(max()) && index.front().dynamic &&
                        constant < byPlace.rbegin()->first
                  : max() < extent && fillUpTo(extent);
  return fits ? std::optional(index) : std::nullopt;
}

std::optional<int64_t> IndexSum::toConstant() const {
  return terms.empty() ? std::optional(constant) : std::nullopt;
}

double IndexSum::bound(int sign) const {
  double total = constant;
  for (auto [digit, coefficient] : terms)
    if (coefficient * sign > 0)
      total += coefficient * (digit.dynamic ? HUGE_VAL : digit.extent - 1.0);
  return total;
}

std::optional<IndexSum> IndexSum::plus(const IndexSum &other,
                                       int64_t times) const {
  auto addTo = [&](int64_t &total, int64_t number) {
    if (std::abs(total + double(number) * times) > maxMagnitude)
      return false;
    total += number * times;
    return true;
  };
  IndexSum sum = *this;
  if (!addTo(sum.constant, other.constant))
    return std::nullopt;
  for (auto [digit, coefficient] : other.terms)
    if (!addTo(sum.terms[digit], coefficient))
      return std::nullopt;
  std::erase_if(sum.terms, [](const auto &term) { return term.second == 0; });
  return sum;
}

std::optional<std::pair<IndexSum, IndexSum>>
IndexSum::divide(int64_t divisor) const {
  if (divisor < 1)
    return std::nullopt;
  IndexSum quotient, remainder = constant;
  for (auto [digit, coefficient] : terms) {
    int64_t below = divisor / coefficient;
    if (coefficient % divisor == 0) {
      quotient.terms[digit] += coefficient / divisor;
    } else if (coefficient > 0 && divisor % coefficient == 0 &&
               digit.extent > below && digit.extent % below == 0) {
      Index major = {digit}, minor = *takeMinor(major, below);
      quotient.terms[major.front()] += 1;
      remainder.terms[minor.front()] += coefficient;
    } else {
      remainder.terms[digit] += coefficient;
    }
  }
  double carry = std::floor(remainder.min() / divisor);
  if (carry != std::floor(remainder.max() / divisor))
    return std::nullopt;
  quotient.constant = static_cast<int64_t>(carry);
  remainder.constant -= quotient.constant * divisor;
  return std::pair(quotient, remainder);
}
