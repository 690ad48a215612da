// Shares a caller's dimensions out among those of an index map.

#ifndef LANEWISE_RUNTIME_RUNS_H
#define LANEWISE_RUNTIME_RUNS_H

#include "runtime/Bind.h"

namespace lanewise {

Runs runsOf(const TensorRef &tensor, size_t index);
int64_t countElements(std::span<const Run> runs);

/// Drops runs of one element, and joins each run to the one that it continues.
/// A dense tensor becomes a single run.
Runs coalesce(std::span<const Run> runs);

/// The same elements, with a last run of `size` unless that is 0. Sets
/// `needsCopy` if no strides can say that.
Runs endWithRun(Runs runs, int64_t size, bool &needsCopy);

/// Whether callers leave the dimension out, because it always has one place.
bool isImplied(const Dimension &dimension);

/// A caller's runs, shared out among the dimensions of a map.
struct Split {
  /// One for each dimension. That of the rows holds their number.
  Runs each;
  /// The dimension that is the map's only one for rows takes any number.
  std::optional<size_t> rowDimension;
  Runs rows;
};

/// Gives nothing if the rank is wrong.
std::optional<Split> split(const IndexMap &map, Runs runs);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_RUNS_H
