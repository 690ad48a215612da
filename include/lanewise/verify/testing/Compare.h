// Compares two tensors, by units in the last place or by Tensile's limits.

#ifndef LANEWISE_VERIFY_TESTING_COMPARE_H
#define LANEWISE_VERIFY_TESTING_COMPARE_H

#include "lanewise/verify/testing/MatrixLayout.h"

namespace lanewise {

/// When two elements count as equal. Of two types, the less precise one
/// decides. Complex numbers are judged part by part.
struct TensorTolerance {
  /// At most `limit` steps of the type apart. NaN equals NaN, an infinity only
  /// itself, and the two zeros are equal.
  static TensorTolerance ulps(double limit) { return {limit}; }
  /// |a - b| / (|a| + |b| + 1) is below `tensileLimit`. NaN never passes, and
  /// an infinity only in f16, against itself.
  static TensorTolerance tensile() { return {std::nullopt}; }

  /// Absent for Tensile's limits.
  std::optional<double> maxUlps = 0;
};

/// 0 for integers, which must be equal.
double tensileLimit(ElementType type);

struct TensorComparison {
  bool passed() const { return mismatches == 0; }
  /// The verdict and the figures below, on one line.
  std::string describe() const;

  TensorTolerance tolerance;
  /// The type whose steps and limit were used.
  ElementType judgedAs = ElementType::F32;
  int64_t elements = 0;
  int64_t mismatches = 0;

  /// Infinite where only one side is NaN, or an infinity meets another value.
  double worstUlps = 0;
  /// The first element that is `worstUlps` off, and its values or worse parts.
  Shape worstAt;
  double worstA = 0;
  double worstB = 0;

  /// The largest |a - b| / (|a| + |b| + 1), as rocWMMA's tests define it:
  /// infinite if an infinity met any number, or else NaN if there was a NaN.
  double maxRelativeError = 0;
};

/// The shapes must be equal; the types may differ.
Result<TensorComparison> compareTensors(const Tensor &a, const Tensor &b,
                                        TensorTolerance tolerance = {});

/// Compares only the elements that the layouts describe. A place is given as
/// [batch, row, column].
Result<TensorComparison>
compareMatrices(const Tensor &a, const MatrixLayout &layoutA, const Tensor &b,
                const MatrixLayout &layoutB, TensorTolerance tolerance = {});

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_COMPARE_H
