// Fits named tensors to a kernel's views.

#ifndef LANEWISE_RUNTIME_BINDING_H
#define LANEWISE_RUNTIME_BINDING_H

#include "lanewise/support/Tensor.h"
#include "runtime/Overlap.h"
#include "runtime/TensorLayout.h"

namespace lanewise {

/// A tensor in someone else's memory, which may be a device's.
struct TensorRef {
  ElementType type = ElementType::F32;
  Shape shape;
  /// In elements. Empty stands for a dense, row-major tensor.
  Shape strides;
  void *data = nullptr;
};

using TensorRefs = std::map<std::string, TensorRef, std::less<>>;

struct OutputAxis {
  int64_t size = 0;
  /// Gives the size for other inputs of the same ranks. Its names have the form
  /// `shapes['x'][1]`.
  simt::Formula formula;
  Coordinate coordinate = Coordinate::Row;
};

struct Binding {
  /// It has no scalars yet.
  Launch launch;
  /// The tensors whose contents the caller does not give.
  std::map<std::string, std::vector<OutputAxis>, std::less<>> outputs;
  /// The tensors whose strides the kernel cannot follow. It needs dense copies.
  std::vector<std::string> needCopies;
  /// A launch that is started on other addresses checks these again.
  std::vector<Footprint> footprints;
};

/// Checks the types and shapes of `tensors`, and that no written one overlaps.
/// An output that is not among them is taken to be dense, and has no address.
Result<Binding> bindRefs(const Signature &signature, const TensorRefs &tensors);

/// Checks the types and shapes of the inputs in `tensors`, and adds zeroed
/// outputs. The launch points into `tensors`, and has no scalars yet.
Result<Launch> bindTensors(const Signature &signature, TensorMap &tensors);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_BINDING_H
