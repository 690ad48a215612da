// Overlaps the end of one vector with the start of the next.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H

#include "targets/tensix/codegen/Allocate.h"

namespace lanewise::tensix {

/// Whether the body's steps are alike, and may run out of order.
bool canPipeline(const Body &body);

/// `step` is one step that does not spill. Gives nothing unless a call would
/// then take fewer than `cyclesToBeat`.
std::optional<Trip> pipeline(const Body &body, const Stream &step,
                             const Homes &homes, int cyclesToBeat);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H
