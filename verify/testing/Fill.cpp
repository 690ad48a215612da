#include "lanewise/verify/testing/Fill.h"

#include "support/Text.h"

using namespace lanewise;

TensorFill lanewise::smallIntegerFill() {
  return [](int64_t ordinal, ElementType type) -> double {
    using enum ElementType;
    int64_t magnitude = ordinal % 5;
    bool isUnsigned = llvm::is_contained({Bool, U8, U16, U32, U64}, type);
    return isUnsigned || magnitude % 3 == 0 ? magnitude : -magnitude;
  };
}

TensorFill lanewise::indexFill() {
  return [](int64_t ordinal, ElementType) -> double { return ordinal; };
}

TensorFill lanewise::constantFill(double value) {
  return [value](int64_t, ElementType) { return value; };
}

Tensor lanewise::filledTensor(ElementType type, const Shape &shape,
                              const TensorFill &fill) {
  Tensor tensor(type, shape);
  for (size_t index = 0; index < tensor.size(); ++index)
    tensor.set(index, fill(index, type));
  return tensor;
}

Status lanewise::fillMatrix(Tensor &tensor, const MatrixLayout &layout,
                            const TensorFill &fill) {
  LW_TRY(layout.checkFits(tensor));
  for (int64_t ordinal = 0; ordinal < layout.size(); ++ordinal)
    tensor.set(layout.indexOf(ordinal), fill(ordinal, tensor.type()));
  return {};
}

Result<PaddedMatrix> PaddedMatrix::create(ElementType type,
                                          const MatrixLayout &shape,
                                          int64_t border, double borderValue,
                                          const TensorFill &fill) {
  for (int64_t size : {shape.rows, shape.columns, border})
    if (size < 0 || size > INT32_MAX)
      return invalidArgument(
          formatText("{0} is not a size of a matrix or its border", size));
  Shape stored = {shape.batches, shape.rows + 2 * border,
                  shape.columns + 2 * border};
  if (shape.order == MatrixOrder::ColumnMajor)
    std::swap(stored[1], stored[2]);
  LW_TRY(tensorByteSize(type, stored).status());

  PaddedMatrix padded = {filledTensor(type, stored, constantFill(borderValue)),
                         MatrixLayout::of(stored, shape.order), border,
                         borderValue};
  padded.layout.rows = shape.rows;
  padded.layout.columns = shape.columns;
  padded.layout.offset = border * stored[2] + border;
  LW_TRY(fillMatrix(padded.storage, padded.layout, fill));
  return padded;
}

Status PaddedMatrix::checkBorder() const {
  Tensor untouched(storage.type(), {}, {borderValue});
  std::span<const std::byte> expected = untouched.bytes();
  MatrixLayout whole = MatrixLayout::of(storage.shape(), layout.order);
  for (int64_t ordinal = 0; ordinal < whole.size(); ++ordinal) {
    int64_t row = ordinal / whole.columns % whole.rows - border;
    int64_t column = ordinal % whole.columns - border;
    if (row >= 0 && row < layout.rows && column >= 0 && column < layout.columns)
      continue;
    size_t index = whole.indexOf(ordinal);
    if (!llvm::equal(expected, storage.bytes().subspan(index * expected.size(),
                                                       expected.size())))
      return invalidArgument(formatText(
          "{0} was written out of bounds, at row {1}, column {2} of batch {3}",
          formatNumber(storage.get(index)), row, column,
          ordinal / whole.columns / whole.rows));
  }
  return {};
}
