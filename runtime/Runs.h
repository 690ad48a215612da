// Arithmetic on a caller's dimensions: joins, broadcasts and orders them, and
// shares them out among those of an index map.

#ifndef LANEWISE_RUNTIME_RUNS_H
#define LANEWISE_RUNTIME_RUNS_H

#include "runtime/Bind.h"

namespace lanewise {

/// One size or stride for each dimension.
using Sizes = llvm::SmallVector<int64_t, 6>;

Runs runsOf(const TensorRef &tensor, size_t index);
int64_t countElements(std::span<const Run> runs);

/// Drops runs of one element, and joins each run to the one that it continues.
/// A dense tensor becomes a single run.
Runs coalesce(std::span<const Run> runs);

/// The same elements, with a last run of `size`. Sets `needsCopy` if no
/// strides can say that.
Runs endWithRun(Runs runs, int64_t size, bool &needsCopy);

/// Rows of shape [10] go with rows of shape [2, 5], but [5, 2] orders them
/// differently. One shape must only merge dimensions of the other.
bool areNested(const Runs &first, const Runs &second);

/// `own`, repeated along the dimensions of `all` where it has 1 or nothing.
std::optional<Runs> broadcastTo(const Runs &own, const Runs &all);

/// Grows `all` so that `own` broadcasts to it, as far as that is possible.
void widen(Runs &all, const Runs &own);

/// Dense strides that order each two dimensions as the first of `inputs` does
/// that has them both. That is how PyTorch chooses a result's memory format.
/// An input is the magnitudes of its strides, with 0 where it is broadcast.
Shape layOutLike(std::span<const Sizes> inputs, const Shape &shape);

/// Whether callers leave the dimension out, because it always has one place.
bool isImplied(const Dimension &dimension);

/// A caller's runs, shared out among the dimensions of a map.
struct Split {
  Split() {} // NOLINT(modernize-use-equals-default)

  /// One for each dimension. That of the rows holds their number.
  Runs each;
  /// The dimension that is the map's only one for rows takes any number.
  std::optional<size_t> rowDimension;
  Runs rows;
  /// Whether its strides divide the rows, and not the caller's dimensions.
  bool isReshaped = false;
};

/// Fills in an empty `result`, and uses up `runs`. Fails if the rank is wrong.
bool split(const IndexMap &map, Runs &runs, Split &result);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_RUNS_H
