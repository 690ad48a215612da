// Finds the fastest program for a body.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H

#include "targets/tensix/codegen/Graph.h"

namespace lanewise::tensix {

/// Fails if Dst has no room for the values that must spill.
Result<TileProgram> generate(const Body &body, int replaySlots);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H
