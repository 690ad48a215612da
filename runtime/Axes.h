// Shares a caller's dimensions out among those of a tensor's layout.

#ifndef LANEWISE_RUNTIME_AXES_H
#define LANEWISE_RUNTIME_AXES_H

#include "runtime/Binding.h"

namespace lanewise {

/// One dimension of a caller's tensor.
struct GivenAxis {
  int64_t size = 1;
  int64_t stride = 0;
  /// The size, in terms of the caller's shapes.
  simt::Formula formula = 1;
};

using GivenAxes = std::vector<GivenAxis>;

GivenAxes axesOf(const std::string &name, const TensorRef &tensor);
Shape shapeOf(const GivenAxes &axes);
/// One axis for all of their elements. Its stride is that of the innermost.
GivenAxis flatten(const GivenAxes &axes);
/// Whether that one stride reaches them all.
bool isFlat(const GivenAxes &axes);

bool isRows(const Extent &extent);
/// A single axis of indices, or a chunk of one channel, needs no dimension.
bool isImplied(const Extent &extent, const TensorLayout &tensor);
/// An input of one batch serves them all.
bool mayBroadcast(const Extent &extent, const TensorLayout &tensor);

/// The axes of each extent of a layout. Only the rows may take several.
using SplitAxes = std::vector<GivenAxes>;

/// Gives nothing if the rank is wrong.
std::optional<SplitAxes> split(const TensorLayout &tensor, GivenAxes axes);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_AXES_H
