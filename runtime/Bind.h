// Fits a caller's tensors to a kernel's index maps: checks their shapes, reads
// the launch's sizes from them, and lays out the outputs.

#ifndef LANEWISE_RUNTIME_BIND_H
#define LANEWISE_RUNTIME_BIND_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Launch.h"

namespace lanewise {

/// One for each of a layout's tensors. It is empty if the caller gives none.
using Operands = std::vector<std::optional<TensorRef>>;

/// Where a size was read: `shape[dimension] / divisor` of one of the operands.
/// A host that traces symbolic shapes can repeat the reading on those.
struct Origin {
  size_t tensor = 0;
  /// -1 if the size is the same in every launch with these ranks.
  int dimension = -1;
  int64_t divisor = 1;
};

/// Evenly spaced elements.
struct Run {
  int64_t size = 1;
  int64_t stride = 0;
  Origin origin;
};

/// Outermost first.
using Runs = std::vector<Run>;

struct BoundTensor {
  /// How it steps through the kernel's rows, where a stride of 0 broadcasts.
  /// Empty if none of its dimensions follows the rows one to one.
  std::optional<Runs> rows;
  /// The stride of its map's `inner` dimension.
  int64_t innerStride = 1;
  /// No strides describe it in the kernel's dimensions. Only a tensor that a
  /// kernel reshapes can be so.
  bool needsCopy = false;
  /// For an output, its shape in the binding's variables.
  std::vector<Formula> shape;
};

struct Binding {
  /// The layout's parameters and shape sizes, and then the sizes of the
  /// caller's dimensions that make up the rows. Addresses, scalars and the
  /// strides of `BoundTensor` are not among them yet.
  std::vector<uint64_t> values;
  /// For each of those that is a size.
  std::vector<std::optional<Origin>> origins;
  std::vector<BoundTensor> tensors;
};

enum class Fitting {
  /// Shapes must agree, and outputs are row-major.
  Exact,
  /// As in an array library: inputs broadcast, and an elementwise result has
  /// its inputs' order of dimensions. Heads may also lie flat in each row.
  Flexible,
};

/// Gives each output that `operands` lacks a shape and strides, but no address.
Result<Binding> bindOperands(const Layout &layout, Operands &operands,
                             Fitting fitting);

/// Picks the layout's tensors out of `tensors`. A second group of heads may be
/// left out, with all of its tensors.
Result<Operands> findOperands(const Layout &layout, const TensorRefs &tensors);

/// Checks the inputs in `tensors`, and adds zeroed outputs. The launch points
/// into `tensors` and `scalars`.
Result<Launch> bindTensors(const Signature &signature, TensorMap &tensors,
                           const ScalarValues &scalars);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_BIND_H
