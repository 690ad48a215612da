// Finds memory that a launch would write twice, or both read and write through
// different tensors. Threads would race on it.

#ifndef LANEWISE_RUNTIME_OVERLAP_H
#define LANEWISE_RUNTIME_OVERLAP_H

#include "runtime/Bind.h"

namespace lanewise {

/// Where a tensor's elements lie.
struct Footprint {
  std::string_view name;
  /// A tensor with a null address is passed over.
  const void *data = nullptr;
  int64_t elementBytes = 1;
  std::span<const int64_t> shape;
  /// In elements. Empty stands for a dense, row-major tensor.
  std::span<const int64_t> strides;
  bool isWritten = false;
};

/// Refuses a written tensor that overlaps itself or any other. It compares
/// elements and not only spans, so slices of one packed tensor pass.
Status checkOverlap(std::span<const Footprint> tensors);

/// `scalars` has the bits or the address of each of the signature's.
Status checkOverlap(const Layout &layout, const Operands &operands,
                    std::span<const uint64_t> scalars);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_OVERLAP_H
