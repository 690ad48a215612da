// Arithmetic on indices whose digits are not known: offsets, strides, and what
// a body computes from `linalg.index`.

#ifndef LANEWISE_BUILDERS_LINALG_INDEXSUM_H
#define LANEWISE_BUILDERS_LINALG_INDEXSUM_H

#include "builders/linalg/Position.h"

#include <map>

namespace lanewise::importer {

/// A constant plus multiples of digits. What cannot be told is empty.
class IndexSum {
public:
  IndexSum(int64_t constant = 0) : constant(constant) {}
  static std::optional<IndexSum> of(const Index &index);

  /// As an index into a dimension of `extent`, if it is one.
  std::optional<Index> toIndex(int64_t extent) const;
  std::optional<int64_t> toConstant() const;
  /// Both are reached. A dynamic digit makes one of them infinite.
  double min() const { return bound(-1); }
  double max() const { return bound(1); }

  std::optional<IndexSum> plus(const IndexSum &other, int64_t times = 1) const;
  /// The quotient, rounded down, and the remainder.
  std::optional<std::pair<IndexSum, IndexSum>> divide(int64_t divisor) const;

private:
  double bound(int sign) const;

  int64_t constant;
  /// Each digit's coefficient, which is not 0.
  std::map<Digit, int64_t> terms;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_INDEXSUM_H
