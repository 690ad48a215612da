// What follows code generation: a tile program's texts, and running it.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_OUTPUT_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_OUTPUT_H

#include "lanewise/targets/Backend.h"
#include "targets/tensix/TileProgram.h"
#include "targets/tensix/sim/State.h"

#include <functional>

namespace lanewise::tensix {

/// Its formats are Asm, Header and Words.
std::unique_ptr<Program> createTileProgramOutput(TileProgram program,
                                                 const Signature &signature);

/// Stands in for the simulator. It gets one call's instructions, with loops
/// unrolled and run-time immediates filled in, and they need not be encodable.
using CallRunner = std::function<Status(llvm::ArrayRef<Instruction>, State &)>;

/// Without a runner, it runs the encoded words in the simulator.
std::unique_ptr<Executable> createTileExecutable(TileProgram program,
                                                 const Signature &signature,
                                                 CallRunner runner = {});

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_OUTPUT_H
