// The simulator's front end: decoding, the replay buffer, hazards and cycles.

#include "targets/tensix/sim/Simulator.h"

#include "targets/tensix/isa/Encoding.h"
#include "targets/tensix/isa/Hazards.h"
#include "targets/tensix/sim/Execute.h"

namespace lanewise::tensix {

/// The state that lasts for one run: the pipeline, a recording in progress, and
/// the counts.
class Simulator::Run {
public:
  explicit Run(Simulator &simulator) : sim(simulator) {}

  Status issue(uint32_t word);
  Result<RunCost> finish() const;

private:
  struct Store {
    int address = -1;
    int64_t cycle = 0;
  };

  Status record(const Instruction &instruction);
  Status play(const Instruction &replay);
  Status step(const Instruction &instruction);
  void watchDst(const Instruction &instruction);

  Simulator &sim;
  RunCost cost;
  /// What ran last. Cycles in which nothing runs never fill a gap: the queue in
  /// front of the SFPU may close them up.
  Instruction previous;
  /// Cycles in which an instruction ran or stalled.
  int64_t busyCycles = 0;
  /// The latest stores, each at its cycle modulo the gap.
  std::array<Store, kStoreToLoadGap> recentStores = {};
  /// The REPLAY being recorded, with `index` and `imm` counting what is left.
  Instruction recording;
};

Status Simulator::Run::issue(uint32_t word) {
  ++cost.words;
  auto known = sim.decoded.find(word);
  if (known == sim.decoded.end()) {
    LW_ASSIGN(Instruction fresh, decode(sim.chip, word));
    known = sim.decoded.try_emplace(word, fresh).first;
  }
  const Instruction &instruction = known->second;
  if (recording.imm > 0)
    return record(instruction);
  if (instruction.opcode != Opcode::REPLAY)
    return step(instruction);
  if (instruction.mod != mod::kRecord)
    return play(instruction);
  recording = instruction;
  ++cost.cycles;
  return {};
}

Status Simulator::Run::record(const Instruction &instruction) {
  if (instruction.opcode == Opcode::REPLAY)
    return unsupported("a REPLAY cannot be recorded");
  sim.replayBuffer[recording.index++ % kReplaySlotCount] = instruction;
  --recording.imm;
  if (recording.execute)
    return step(instruction);
  ++cost.cycles;
  return {};
}

Status Simulator::Run::play(const Instruction &replay) {
  for (int played = 0; played < replay.imm; ++played) {
    int slot = (replay.index + played) % kReplaySlotCount;
    const std::optional<Instruction> &instruction = sim.replayBuffer[slot];
    Status status = instruction ? step(*instruction)
                                : unsupported("nothing was recorded there");
    if (!status.ok())
      return status.in("replay slot " + std::to_string(slot));
  }
  return {};
}

Status Simulator::Run::step(const Instruction &instruction) {
  Hazard hazard = hazardBetween(sim.chip, previous, instruction);
  if (hazard.kind == Hazard::NeedsGap)
    return invalidArgument("hazard: `" + disassemble(instruction) +
                           "` needs an SFPNOP after `" + disassemble(previous) +
                           "`: " + hazard.reason);
  int stalls = hazard.kind == Hazard::Stall ? 1 : 0;
  cost.stalls += stalls;
  cost.cycles += 1 + stalls;
  busyCycles += 1 + stalls;
  previous = instruction;
  watchDst(instruction);
  Status status = execute(sim.chip, instruction, sim.machine);
  if (!status.ok())
    return status.in("`" + disassemble(instruction) + "`");
  return {};
}

void Simulator::Run::watchDst(const Instruction &instruction) {
  int address = sim.machine.dstAddress(instruction.imm);
  if (instruction.opcode == Opcode::SFPSTORE)
    recentStores[busyCycles % kStoreToLoadGap] = {address, busyCycles};
  else if (instruction.opcode == Opcode::SFPLOAD)
    cost.earlyReloads += llvm::any_of(recentStores, [&](const Store &store) {
      return store.address == address &&
             busyCycles - store.cycle <= kStoreToLoadGap;
    });
}

Result<RunCost> Simulator::Run::finish() const {
  if (recording.imm > 0)
    return unsupported("the words end with " + std::to_string(recording.imm) +
                       " of a REPLAY's instructions still to record");
  return cost;
}

Result<RunCost> Simulator::run(llvm::ArrayRef<uint32_t> words) {
  Run run(*this);
  for (auto [index, word] : llvm::enumerate(words))
    if (Status status = run.issue(word); !status.ok())
      return status.in("word " + std::to_string(index) + " (" +
                       formatWord(word) + ")");
  return run.finish();
}

void Simulator::enterWrapper(int tile) {
  machine.dstOffset = tile * kTileAddresses;
  machine.counter = machine.savedCounter = 0;
  machine.upperSlots = chip == Chip::Wormhole;
}

void Simulator::advanceFace() {
  constexpr int kFaceAddresses = kTileAddresses / 4;
  machine.counter = machine.savedCounter =
      (machine.savedCounter + kFaceAddresses) % kDstAddresses;
}

} // namespace lanewise::tensix
