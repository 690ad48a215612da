// Runs encoded words on a model of one thread's SFPU, and counts their cycles.
// See docs/simulator.md for what is modelled.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_SIMULATOR_H
#define LANEWISE_TARGETS_TENSIX_SIM_SIMULATOR_H

#include "lanewise/support/Status.h"
#include "targets/tensix/sim/State.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

#include <optional>

namespace lanewise::tensix {

/// What one run took, in the model.
struct RunCost {
  /// One for each instruction executed, each stall, and each word of a
  /// recording that does not execute (its REPLAY included).
  int64_t cycles = 0;
  int64_t stalls = 0;
  /// Words that the RISC-V core issued. Replayed instructions are not.
  int64_t words = 0;
  /// Loads within kStoreToLoadGap cycles of a store to the same cells. They get
  /// the new value here, but on silicon might not.
  int64_t earlyReloads = 0;
};

/// Copying a simulator copies all its state, the replay buffer included.
class Simulator {
public:
  Simulator(Chip chip, DstMode mode) : chip(chip), machine(mode) {}

  /// Issues the words in order, with an idle pipeline to start with. Stops at a
  /// hazard without an interlock, or at anything not modelled; the error names
  /// the word. A recording must end within the run.
  Result<RunCost> run(llvm::ArrayRef<uint32_t> words);

  /// Sets up what the LLK's wrapper does before it calls a kernel: Dst
  /// addressing starts at `tile`, and on Wormhole address modes select slots 4
  /// to 7. Registers, flags, address slots, replay buffer and PRNG carry over.
  void enterWrapper(int tile = 0);

  /// Moves on to the next face, as the wrapper does between per-face calls.
  void advanceFace();

  void seedPrng(uint32_t seed) { machine.seedPrng(seed); }

  /// `index` is below dstTileCount of the simulator's mode.
  void writeTile(int index, const Tile &tile) {
    machine.dst.writeTile(machine.mode, index, tile);
  }
  Tile readTile(int index) const {
    return machine.dst.readTile(machine.mode, index);
  }

  State &state() { return machine; }
  const State &state() const { return machine; }

private:
  class Run;

  Chip chip;
  State machine;
  std::array<std::optional<Instruction>, kReplaySlotCount> replayBuffer;
  /// Kernels issue the same few words for every tile.
  llvm::DenseMap<uint64_t, Instruction> decoded;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_SIMULATOR_H
