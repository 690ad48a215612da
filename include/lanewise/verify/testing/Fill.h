// Test data that is the same every time. A fill follows the logical order of
// the elements, so two layouts of one matrix get the same values.

#ifndef LANEWISE_VERIFY_TESTING_FILL_H
#define LANEWISE_VERIFY_TESTING_FILL_H

#include "lanewise/verify/testing/MatrixLayout.h"

#include <functional>

namespace lanewise {

/// The value of the `ordinal`-th element.
using TensorFill = std::function<double(int64_t ordinal, ElementType type)>;

/// 0, -1, -2, 3, -4, repeated, as in rocWMMA's tests. Every type holds these
/// exactly; an unsigned one gets their magnitudes.
TensorFill smallIntegerFill();
/// 0, 1, 2, ..., rounded to the type.
TensorFill indexFill();
TensorFill constantFill(double value);

Tensor filledTensor(ElementType type, const Shape &shape,
                    const TensorFill &fill);
/// Leaves the elements outside `layout` alone.
Status fillMatrix(Tensor &tensor, const MatrixLayout &layout,
                  const TensorFill &fill);

/// Matrices inside a border, which shows a write out of bounds.
struct PaddedMatrix {
  /// `shape` gives rows, columns, order and batches. Each matrix gets `border`
  /// elements of `borderValue` on all four sides.
  static Result<PaddedMatrix> create(ElementType type,
                                     const MatrixLayout &shape, int64_t border,
                                     double borderValue,
                                     const TensorFill &fill);

  /// The first element of the first matrix: the pointer to give a kernel.
  void *data() {
    return storage.bytes().data() + layout.offset * byteSize(storage.type());
  }
  /// Names the first element of the border whose bits have changed.
  Status checkBorder() const;

  Tensor storage;
  MatrixLayout layout;
  int64_t border;
  double borderValue;
};

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_FILL_H
