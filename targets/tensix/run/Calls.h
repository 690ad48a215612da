// Runs a tile program's init and calls in the simulator.

#ifndef LANEWISE_TARGETS_TENSIX_RUN_CALLS_H
#define LANEWISE_TARGETS_TENSIX_RUN_CALLS_H

#include "targets/tensix/Trace.h"
#include "targets/tensix/sim/Simulator.h"

namespace lanewise::tensix {

/// A simulator that has run the program's init.
Result<Simulator> runInit(const TileProgram &program);

/// Runs a call as the LLK's wrapper does, and holds it to the rules that the
/// simulator leaves to generated code.
Result<RunCost> runCall(Simulator &simulator, Trace &call);

/// Runs the init and one call. If it succeeds, every step can be encoded.
Result<CallCost> measureCall(const TileProgram &program);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_RUN_CALLS_H
