// The checker's own reading of a view's clauses. It does not use the index
// maps, so that a mistake in them shows.

#ifndef LANEWISE_VERIFY_CHECK_VIEWS_H
#define LANEWISE_VERIFY_CHECK_VIEWS_H

#include "lanewise/ir/Signature.h"

#include <map>

namespace lanewise::check {

/// The sizes of one launch.
struct Sizes {
  int64_t get(const Extent &extent) const;

  int64_t batches = 1, rows = 0, width = 0;
  /// Of each group. A kernel without heads has one group of one.
  std::vector<int64_t> heads;
  /// The others, such as "pages" and "n0".
  std::map<std::string, int64_t> named;
};

/// A dimension of a tensor.
struct Axis {
  int64_t size;
  /// What launchers call its stride. Empty if that is 1.
  std::string stride;
};

/// The dimensions of a view's tensor for a group of heads, outermost first.
std::vector<Axis> axesOf(const View &view, size_t group, const Sizes &sizes);

/// The tensor that a view stands for in a group of heads. It may be empty.
const std::string &tensorName(const View &view, size_t group);

/// One of a launch's tensors: a view's, for one group of heads.
struct ViewTensor {
  const std::string &name;
  const View &view;
  size_t group;
};

/// In the order of the views, and within a view in that of its groups.
std::vector<ViewTensor> listTensors(const Signature &signature);

/// Whether `column` is the first to have its element of `view`, or adds a term
/// of its own to it.
bool startsElement(const View &view, int64_t column);

/// Whether it is a summed view whose tensor is all written, with zeros where
/// counts of rows leave no terms.
bool sumsEveryElement(const View &view);

/// How many elements a row of a view without heads has in its tensor.
int64_t rowLength(const View &view, int64_t width);

/// How many positions each row of the kernel has.
int64_t positionAxisCount(const Signature &signature);

bool hasColumns(const View &view);
/// Whether its tensors have a dimension of heads.
bool countsHeads(const View &view);

/// How many rows `view`'s tensor has. Too many count as 2^62.
int64_t rowsOfView(const View &view, const Sizes &sizes);

/// Which of them goes with the kernel's `row`.
int64_t mapRow(const View &view, const Sizes &sizes, int64_t row);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_VIEWS_H
