// Chip names, and constructors for the instructions that steer the SFPU.

#include "targets/tensix/isa/Instruction.h"

namespace lanewise::tensix {

llvm::StringRef chipName(Chip chip) {
  return chip == Chip::Wormhole ? "wormhole" : "blackhole";
}

std::optional<Chip> parseChip(llvm::StringRef name) {
  for (Chip chip : {Chip::Wormhole, Chip::Blackhole})
    if (name == chipName(chip))
      return chip;
  return std::nullopt;
}

constexpr int kIncrementMask = kDstAddresses - 1;
constexpr int kFromSavedBit = 1 << 10;
constexpr int kClearBit = 1 << 11;
constexpr int kToSavedBit = 1 << 12;

int AddressSlot::pack() const {
  return (increment & kIncrementMask) | (fromSaved ? kFromSavedBit : 0) |
         (clear ? kClearBit : 0) | (toSaved ? kToSavedBit : 0);
}

AddressSlot AddressSlot::unpack(int value) {
  return {.increment = value & kIncrementMask,
          .fromSaved = (value & kFromSavedBit) != 0,
          .clear = (value & kClearBit) != 0,
          .toSaved = (value & kToSavedBit) != 0};
}

Instruction recordReplay(int firstSlot, int length, bool execute) {
  return {.opcode = Opcode::REPLAY,
          .mod = mod::kRecord,
          .imm = length,
          .index = firstSlot,
          .execute = execute ? 1 : 0};
}

Instruction playReplay(int firstSlot, int length) {
  return {.opcode = Opcode::REPLAY, .imm = length, .index = firstSlot};
}

Instruction stepCounter(int step) {
  return {.opcode = Opcode::INCRWC, .imm = step};
}

Instruction programAddressSlot(Chip chip, int slot, AddressSlot setting) {
  return {.opcode = Opcode::SETC16,
          .imm = setting.pack(),
          .index = addressSlotRegister(chip, slot)};
}

} // namespace lanewise::tensix
