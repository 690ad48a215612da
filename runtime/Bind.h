// Fits a caller's tensors to a kernel's index maps: checks their shapes, reads
// the launch's sizes from them, and lays out the outputs. Every call does this,
// so the lists here keep their usual few elements off the heap.

#ifndef LANEWISE_RUNTIME_BIND_H
#define LANEWISE_RUNTIME_BIND_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Launch.h"
#include "llvm/ADT/SmallVector.h"

namespace lanewise {

/// One for each of a layout's tensors. It is empty if the caller gives none.
using Operands = std::vector<std::optional<TensorRef>>;

/// Where a size was read: `shape[dimension] / divisor` of one of the operands.
/// A host that traces symbolic shapes can repeat the reading on those.
struct Origin {
  size_t tensor = 0;
  /// -1 if no single dimension has it. It is then 1, or it comes from a tensor
  /// that the kernel reshapes.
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
using Runs = llvm::SmallVector<Run, 5>;

struct OutputDimension {
  /// What it follows. Empty in a tensor that the kernel reshapes.
  std::optional<Source> source;
  /// One of the layout's formulas. Null stands for the next of `rowAxes`.
  const Formula *size = nullptr;
};

struct BoundTensor {
  /// A defaulted constructor would zero the lists' spare room on every call.
  BoundTensor() {} // NOLINT(modernize-use-equals-default)

  /// How it steps through the kernel's rows, where a stride of 0 broadcasts.
  /// Empty if none of its dimensions follows the rows one to one.
  std::optional<Runs> rows;
  /// The stride of its map's `inner` dimension.
  int64_t innerStride = 1;
  /// Whether it has one batch, where the launch has several.
  bool repeatsBatch = false;
  /// No strides describe it in the kernel's dimensions. Only a tensor that a
  /// kernel reshapes can be so.
  bool needsCopy = false;
  /// For an output, what its shape is made of.
  llvm::SmallVector<OutputDimension, 5> shape;
};

struct Binding {
  Binding() {} // NOLINT(modernize-use-equals-default)

  /// The layout's parameters and shape sizes. Addresses, scalars and the
  /// strides of `BoundTensor` are not among them yet.
  llvm::SmallVector<uint64_t, 24> values;
  /// For each of those that is a size.
  llvm::SmallVector<std::optional<Origin>, 24> origins;
  /// The caller's dimensions that make up the rows.
  Runs rowAxes;
  llvm::SmallVector<BoundTensor, 6> tensors;
};

enum class Fitting {
  /// Shapes must agree, and outputs are row-major.
  Exact,
  /// As in an array library: inputs broadcast, and an elementwise result has
  /// its inputs' order of dimensions. Heads may also lie flat in each row. A
  /// summed output that the caller gives may have any shape that broadcasts.
  Flexible,
};

/// Gives each output that `operands` lacks a shape and strides, but no address.
/// An error names the view's entry in `typeKeys`, if that has one.
Result<Binding> bindOperands(const Layout &layout, Operands &operands,
                             Fitting fitting,
                             std::span<const std::string_view> typeKeys = {});

/// The second group of heads may be left out, with all of its tensors.
bool isLeftOut(const IndexMap &map, const Layout &layout,
               const Operands &operands);

/// Whether the launch has no batches, rows or columns.
bool isEmpty(const Layout &layout, const Binding &binding);

/// Whether it is an output of which a launch may leave a part unwritten.
/// A sum of no terms is one, since a launch without elements is skipped.
bool hasGaps(const IndexMap &map, const Layout &layout, bool isEmpty = false);

/// Picks the layout's tensors out of `tensors`.
Result<Operands> findOperands(const Layout &layout, const TensorRefs &tensors);

/// Refuses `tensors` if `bindOperands` had to add an output to their operands.
Status requireOutputs(const Layout &layout, const Operands &operands,
                      const TensorRefs &tensors);

/// Checks the inputs in `tensors`, and adds zeroed outputs. The launch points
/// into `tensors` and `scalars`.
Result<Launch> bindTensors(const Signature &signature, TensorMap &tensors,
                           const ScalarValues &scalars,
                           std::span<const std::string_view> typeKeys = {});

} // namespace lanewise

#endif // LANEWISE_RUNTIME_BIND_H
