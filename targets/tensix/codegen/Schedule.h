// Orders a graph so that no instruction waits for the one before it.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H

#include "targets/tensix/codegen/Splats.h"

namespace lanewise::tensix {

/// The computations, in the order to issue them. It departs from the graph's
/// own order only as far as the registers that are no splat's home allow, less
/// `margin` of them.
std::vector<NodeId> schedule(const Graph &graph, const Homes &homes,
                             int margin);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H
