// Orders a loop so that no instruction waits for the one before it.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H

#include "targets/tensix/codegen/LoopProblem.h"

namespace lanewise::tensix {

/// Longer loops have few waits that only another vector could fill.
inline constexpr int kMinTasksToPipeline = 4, kMaxTasksToPipeline = 128;

/// The solution with the fewest waits that the search finds, if any has enough
/// registers. A pipelined loop overlaps the end of one vector with the start of
/// the next. `effort` is the number of random moves for each task.
std::optional<LoopSolution> schedule(const LoopProblem &problem, bool pipelines,
                                     int effort);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_SCHEDULE_H
