// Moves as much of a trip as fits into the replay buffer, so that the RISC-V
// core has fewer words to issue.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_REPLAY_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_REPLAY_H

#include "targets/tensix/TileProgram.h"
#include "llvm/ADT/ArrayRef.h"

namespace lanewise::tensix {

struct Replayed {
  /// For the init. It records without executing.
  Sequence recording;
  Sequence trip;
  int slots = 0;
};

/// Uses at most `slotCount` slots, from slot 0.
Replayed replay(llvm::ArrayRef<Step> trip, int slotCount);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_REPLAY_H
