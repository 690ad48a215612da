// Runs a tile program over host tensors, call by call.

#ifndef LANEWISE_TARGETS_TENSIX_RUN_EXECUTABLE_H
#define LANEWISE_TARGETS_TENSIX_RUN_EXECUTABLE_H

#include "lanewise/runtime/Launch.h"
#include "targets/tensix/TileProgram.h"
#include "targets/tensix/sim/State.h"

#include <functional>
#include <memory>

namespace lanewise::tensix {

/// Stands in for the simulator. It gets one call's instructions, with loops
/// unrolled and run-time immediates filled in, and they need not be encodable.
using CallRunner = std::function<Status(llvm::ArrayRef<Instruction>, State &)>;

/// `programs` are a kernel's stages, or its only one. Without a runner, it runs
/// their encoded words in the simulator.
std::unique_ptr<Executable>
createTileExecutable(std::vector<TileProgram> programs,
                     const Signature &signature, CallRunner runner = {});

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_RUN_EXECUTABLE_H
