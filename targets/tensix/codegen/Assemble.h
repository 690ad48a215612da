// Turns an allocated trip into a whole program: its init, loops and replay.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_ASSEMBLE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_ASSEMBLE_H

#include "targets/tensix/codegen/Allocate.h"
#include "targets/tensix/codegen/Splats.h"

namespace lanewise::tensix {

/// One way to compile a body.
struct Plan {
  /// `copies` steps of the body.
  std::shared_ptr<const Graph> graph;
  int copies = 1;
  Homes homes;
  LoopProblem problem;
  LoopSolution solution;
  Trip trip;
};

int tripsPerCall(const Tiling &tiling, int copies);

/// Wraps one trip in the loops that take it through a tile. Its last store
/// must move the Dst counter on.
Sequence loopOverTile(const Tiling &tiling, int copies, Sequence trip);

TileProgram assemble(const Body &body, const Plan &plan, int replaySlots);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_ASSEMBLE_H
