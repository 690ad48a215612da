// A kernel runs over batches, rows, heads and columns. A frame says which
// digits of the output's index each of those axes takes, and so which view
// gives the element at an index.

#ifndef LANEWISE_BUILDERS_LINALG_FRAME_H
#define LANEWISE_BUILDERS_LINALG_FRAME_H

#include "builders/linalg/Position.h"
#include "lanewise/ir/Signature.h"

#include <set>

namespace lanewise::importer {

/// The place of an element in a view's tensor.
struct Fit {
  unsigned part = 0;
  /// In the order of the launch's parameters.
  std::vector<Extent> strides;
  /// Whether a dynamic size decides which row the tensor gives.
  bool dependsOnSizes = false;
};

class Frame {
public:
  /// The plain frame, in which all but the columns are rows. `positions` are
  /// all that the kernel reads and writes.
  Frame(Index output, int64_t width, mlir::ArrayRef<Position> positions);

  /// The frames whose axes are the runs of digits that no tensor breaks, so
  /// that a call's strides do the work of row maps. The best comes first.
  std::vector<Frame> followStrides() const;
  /// The same frame with its rows' leading digits as batches and heads, if they
  /// are those.
  std::optional<Frame> withLeading(const Index &batches,
                                   const Index &heads) const;

  /// Sets how `view` is indexed, so that it gives the element at `index`. An
  /// error completes "the argument ...".
  Result<Fit> fit(View &view, const Index &index, bool mayStride) const;

  /// How many values `index` takes.
  Extent sizeOf(const Index &index) const;

  Index batches, rows, heads;
  /// 0 stands for a dynamic one.
  int64_t width;

private:
  Index cut(Index index) const;
  std::vector<RowTerm> mapRows(const Index &own, bool mayMerge) const;

  /// Each tensor's row-major index.
  std::vector<Index> indices;
  /// The levels and divisors at which any tensor's digits start or end.
  std::set<std::pair<int, int64_t>> cuts;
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
