// A kernel loops over batches, rows, heads and columns. A frame says which
// digits of the output's index each of those loops takes, and so which view
// gives the element at an index.

#ifndef LANEWISE_BUILDERS_LINALG_FRAME_H
#define LANEWISE_BUILDERS_LINALG_FRAME_H

#include "builders/linalg/Position.h"
#include "lanewise/ir/Signature.h"

namespace lanewise::importer {

/// The place of an element in a view's tensor.
struct Fit {
  unsigned part = 0;
  /// Those that the view has, of batches, rows and heads, in that order. Each
  /// is the product of its digits' extents.
  std::vector<Index> strides;
};

struct Frame {
  /// All ways to loop over `output` in rows of `width` columns, the simplest
  /// first. A loop may end wherever a dimension of one of `positions` does.
  static std::vector<Frame> enumerate(Index output, int64_t width,
                                      mlir::ArrayRef<Position> positions);

  /// Sets how `view` is indexed, so that it gives the element at `index`. An
  /// error completes "the argument ...".
  Result<Fit> fit(View &view, const Index &index) const;

  /// Whether a tensor's own dimensions are those that `view` has by default.
  bool isInOrder(const View &view, const Position &position) const;

  Index batches, rows, heads;
  /// 0 stands for a dynamic one.
  int64_t width;
};

/// How many columns a kernel can have if its output has `shape` and it reads at
/// `positions`: the last dimension, or less. 0 stands for a dynamic one.
int64_t chooseWidth(mlir::ArrayRef<int64_t> shape,
                    mlir::ArrayRef<Position> positions);

/// The digit that is a kernel's column, or none if there is one column.
Index columnOf(int64_t width);

/// Removes the column from the end of `index`, if it is there.
bool takeColumn(Index &index, int64_t width);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_FRAME_H
