// Finds memory that a launch would write twice, or both read and write through
// different tensors. Threads would race on it.

#ifndef LANEWISE_RUNTIME_OVERLAP_H
#define LANEWISE_RUNTIME_OVERLAP_H

#include "runtime/Bind.h"

#include <cstdint>
#include <span>
#include <vector>

namespace lanewise {

/// Where a tensor's elements lie, counted from its address.
struct Footprint {
  std::string name;
  int64_t elementBytes = 1;
  std::vector<int64_t> shape;
  /// In elements. Empty stands for a dense, row-major tensor.
  std::vector<int64_t> strides;
  bool isWritten = false;
};

/// It compares elements and not only spans, so slices of one packed tensor
/// pass. It is made once for a layout, and then takes any addresses.
class OverlapCheck {
public:
  explicit OverlapCheck(std::span<const Footprint> footprints);

  /// Refuses a written tensor that overlaps itself or any other. There is an
  /// address for each footprint. A tensor with a null one is passed over.
  Status run(std::span<void *const> addresses) const;

  /// The multiples of `step`, from 0 to `last` times it.
  struct Term {
    int64_t step, last;
  };

private:
  /// Two tensors share a byte if the terms can sum to the distance between
  /// their addresses, plus `bias`. A tensor is also paired with itself.
  struct Hazard {
    size_t first, second;
    int64_t bias;
    std::vector<Term> terms;
    /// The greatest sum of the terms.
    int64_t most;
  };

  void addHazard(size_t first, size_t second, int64_t bias,
                 std::vector<Term> terms);

  std::vector<std::string> names;
  std::vector<Hazard> hazards;
};

Status checkOverlap(const Layout &layout, const Operands &operands);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_OVERLAP_H
