// A first order for a pipelined trip.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_WEAVE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_WEAVE_H

#include "targets/tensix/codegen/LoopProblem.h"

namespace lanewise::tensix {

/// Weaves the tasks from `cut` on into those before it, keeping the order of
/// each half. Of all such orders it has the fewest waits and missing registers.
/// Gives the tasks' times.
std::vector<int> weave(const LoopProblem &problem, int cut);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_WEAVE_H
