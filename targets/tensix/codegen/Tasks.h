// Turns a graph into instructions on virtual registers.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_TASKS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_TASKS_H

#include "targets/tensix/codegen/LoopProblem.h"
#include "targets/tensix/codegen/Splats.h"

namespace lanewise::tensix {

/// `order` has the computations of `graph`, which is `copies` steps of `body`.
/// It tries to leave `margin` registers unused. Fails if `homes` leave some
/// node too few registers, which cannot happen when none of them is a general
/// one.
std::optional<LoopProblem> buildTasks(const Body &body, const Graph &graph,
                                      int copies, const Homes &homes,
                                      llvm::ArrayRef<NodeId> order, int margin);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_TASKS_H
