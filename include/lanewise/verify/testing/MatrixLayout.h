// Where a batch of matrices lies in a tensor's storage, as BLAS describes it.

#ifndef LANEWISE_VERIFY_TESTING_MATRIXLAYOUT_H
#define LANEWISE_VERIFY_TESTING_MATRIXLAYOUT_H

#include "lanewise/support/Tensor.h"

namespace lanewise {

enum class MatrixOrder { RowMajor, ColumnMajor };

/// Distances are in elements.
struct MatrixLayout {
  int64_t rows = 0;
  int64_t columns = 0;
  MatrixOrder order = MatrixOrder::RowMajor;
  /// From one row, or column if column-major, to the next. 0 leaves no gap.
  int64_t leadingDimension = 0;
  int64_t batches = 1;
  /// From one matrix to the next. 0 leaves no gap.
  int64_t batchStride = 0;
  /// Where the first matrix starts.
  int64_t offset = 0;

  /// All of a tensor: the last two dimensions are a matrix, stored in `order`,
  /// and the others count batches.
  static MatrixLayout of(const Shape &shape,
                         MatrixOrder order = MatrixOrder::RowMajor);

  /// Refuses a layout that overlaps itself or reaches outside `tensor`. The
  /// functions below need a layout that passed.
  Status checkFits(const Tensor &tensor) const;

  int64_t size() const { return batches * rows * columns; }
  /// The storage index of the `ordinal`-th element, counting along each row,
  /// then down the rows, then through the batches.
  size_t indexOf(int64_t ordinal) const;
};

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_MATRIXLAYOUT_H
