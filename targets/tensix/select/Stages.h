// Cuts a kernel whose rows do not fit Dst into stages, which each see one
// call's columns at a time. An RMS norm becomes:
//
//   row     sum = 0
//   sweep   sum += x * x, in each lane by itself
//   row     scale = rsqrt(the sum of a row's lanes / width + eps)
//   sweep   y = x * scale * weight
//
// What one stage leaves to the next is kept in slots at the start of Dst. All
// else that a stage needs, it computes again.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_STAGES_H
#define LANEWISE_TARGETS_TENSIX_SELECT_STAGES_H

#include "lanewise/ir/Dialect.h"
#include "targets/tensix/Tiling.h"

namespace lanewise::tensix {

struct Stages {
  /// In order. The first is the op that held the whole kernel.
  std::vector<std::pair<lw::KernelOp, StageKind>> kernels;
  int keptSlots = 0;
  /// The first of those, in which a sweep leaves its lanes' results.
  int partialSlots = 0;
};

/// `kernel` is one of primitives, whose reductions are over rows or heads. A
/// sweep's call will take `callColumns` columns, which is a power of two.
Stages splitIntoStages(lw::KernelOp kernel, int callColumns);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_STAGES_H
