#include "lanewise/verify/testing/MatrixLayout.h"

#include "support/Text.h"
#include "llvm/Support/MathExtras.h"

using namespace lanewise;

namespace {
/// A matrix as it is stored: `count` runs of `length` adjacent elements.
struct Runs {
  explicit Runs(const MatrixLayout &layout)
      : count(layout.rows), length(layout.columns) {
    if (layout.order == MatrixOrder::ColumnMajor)
      std::swap(count, length);
    stride = layout.leadingDimension != 0 ? layout.leadingDimension : length;
    batchStride = layout.batchStride != 0
                      ? layout.batchStride
                      : llvm::SaturatingMultiply(count, stride);
  }

  uint64_t count, length, stride, batchStride;
};
} // namespace

MatrixLayout MatrixLayout::of(const Shape &shape, MatrixOrder order) {
  size_t rank = shape.size();
  MatrixLayout layout = {.rows = rank > 1 ? shape[rank - 2] : 1,
                         .columns = rank > 0 ? shape[rank - 1] : 1,
                         .order = order};
  layout.leadingDimension = layout.columns;
  layout.batchStride = layout.rows * layout.columns;
  if (order == MatrixOrder::ColumnMajor)
    std::swap(layout.rows, layout.columns);
  for (size_t axis = 0; axis + 2 < rank; ++axis)
    layout.batches *= shape[axis];
  return layout;
}

Status MatrixLayout::checkFits(const Tensor &tensor) const {
  if (std::min(
          {rows, columns, leadingDimension, batches, batchStride, offset}) < 0)
    return invalidArgument("a matrix layout has a negative size");
  LW_TRY(tensorByteSize(tensor.type(), {batches, rows, columns}).status());
  if (size() == 0)
    return {};
  Runs runs(*this);
  if (runs.stride < runs.length)
    return invalidArgument(
        formatText("a {0} x {1} matrix does not fit leading dimension {2}",
                   rows, columns, runs.stride));
  uint64_t span =
      llvm::SaturatingMultiplyAdd(runs.count - 1, runs.stride, runs.length);
  if (batches > 1 && runs.batchStride < span)
    return invalidArgument(
        formatText("a {0} x {1} matrix does not fit batch stride {2}", rows,
                   columns, runs.batchStride));
  uint64_t end = llvm::SaturatingMultiplyAdd<uint64_t>(
      batches - 1, runs.batchStride,
      llvm::SaturatingAdd<uint64_t>(span, offset));
  if (end > tensor.size())
    return invalidArgument(formatText(
        "the matrix layout needs {0} elements, but the tensor has {1}", end,
        tensor.size()));
  return {};
}

size_t MatrixLayout::indexOf(int64_t ordinal) const {
  Runs runs(*this);
  int64_t column = ordinal % columns, row = ordinal / columns % rows;
  int64_t batch = ordinal / columns / rows;
  return offset + batch * runs.batchStride +
         (order == MatrixOrder::RowMajor ? row * runs.stride + column
                                         : column * runs.stride + row);
}
