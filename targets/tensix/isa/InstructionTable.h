// The one table of instruction facts. The encoder, the decoder, the
// disassembler, the hazard rules and the simulator are all driven from it.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTIONTABLE_H
#define LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTIONTABLE_H

#include "targets/tensix/isa/Instruction.h"

#include "llvm/ADT/ArrayRef.h"

namespace lanewise::tensix {

/// A member of Instruction. `Zero` is a macro argument that must be 0.
enum class Field : uint8_t {
  Zero,
  VD,
  VA,
  VB,
  VC,
  Mod,
  Imm,
  AddrMode,
  Index,
  Execute
};

constexpr bool isRegisterField(Field field) {
  return field >= Field::VD && field <= Field::VC;
}

/// One argument of the vendor's macro, and its place in the word.
struct Argument {
  Field field = Field::Zero;
  int shift = 0;
  int width = 0;

  /// Wormhole's address mode lacks the lowest of Blackhole's three bits.
  constexpr Argument on(Chip chip) const {
    if (field == Field::AddrMode && chip == Chip::Wormhole)
      return {field, shift + 1, width - 1};
    return *this;
  }
};

/// A set of registers: bit n is LReg n itself, for the general registers that
/// some instructions use implicitly, and the rest are those that fields name.
using Operands = uint16_t;
inline constexpr Operands kVD = 1 << 8;
inline constexpr Operands kVA = 1 << 9;
inline constexpr Operands kVB = 1 << 10;
inline constexpr Operands kVC = 1 << 11;

/// Whether `reg` is among the `operands` of `instruction`. Register numbers
/// from 16 up may stand for virtual registers.
constexpr bool contains(const Instruction &instruction, Operands operands,
                        int reg) {
  return (reg >= 0 && reg < kGeneralRegisterCount && (operands >> reg & 1)) ||
         ((operands & kVD) && instruction.vd == reg) ||
         ((operands & kVA) && instruction.va == reg) ||
         ((operands & kVB) && instruction.vb == reg) ||
         ((operands & kVC) && instruction.vc == reg);
}

/// State other than registers that an instruction depends on or changes.
using Effects = uint16_t;
/// Acts on enabled lanes only, or otherwise depends on the flags.
inline constexpr Effects kReadsFlags = 1 << 0;
/// Changes the flags or their stack.
inline constexpr Effects kWritesFlags = 1 << 1;
inline constexpr Effects kAdvancesPrng = 1 << 2;
inline constexpr Effects kReadsDst = 1 << 3;
inline constexpr Effects kWritesDst = 1 << 4;
/// Depends on the Dst counter, offset or address slots, and may change them.
inline constexpr Effects kUsesAddressing = 1 << 5;
/// Replaces one half of VD and keeps the other.
inline constexpr Effects kMergesHalf = 1 << 6;

/// Instructions with the same timing and hazards.
enum class Timing : uint8_t {
  /// Takes an issue cycle, but does not go to the SFPU.
  Control,
  /// SFPNOP, the only SFPU instruction that can always issue.
  Idle,
  /// One cycle, writing VD from the simple or the rounding sub-unit.
  Simple,
  /// One cycle: loads, stores, and changes to flags or configuration.
  Transfer,
  /// Two cycles, pipelined.
  MultiplyAdd,
  /// Two cycles, not pipelined.
  Swap,
  /// Two cycles: moves data between lanes.
  Shuffle,
};

/// A set of 4-bit values, such as modifiers or register numbers.
using NibbleSet = uint16_t;

struct ImmediateRange {
  int min = 0;
  int max = 0;
};

/// The modifiers of one opcode that share their operands and effects. The
/// table holds exactly the modifiers that Tenstorrent's simulator accepts.
struct Form {
  Opcode opcode;
  /// The vendor's macro, less its TT_ or TTI_ prefix.
  const char *name;
  NibbleSet modifiers = 0;
  NibbleSet blackholeModifiers = 0;
  /// In the order of the vendor's macro. Apply Argument::on to each.
  llvm::ArrayRef<Argument> arguments = {};
  Operands reads = 0;
  Operands writes = 0;
  Effects effects = kReadsFlags;
  Timing timing = Timing::Simple;
  /// The values that `imm`, `vd` and `vc` may take, where there is such a
  /// field.
  ImmediateRange immediates = {};
  NibbleSet destinations = 0xff;
  NibbleSet sources = 0xffff;
  /// Reads that Blackhole's interlock misses, and those it wrongly assumes.
  Operands missedReads = 0;
  Operands assumedReads = 0;

  constexpr NibbleSet modifiersOn(Chip chip) const {
    return modifiers | (chip == Chip::Blackhole ? blackholeModifiers : 0);
  }
  constexpr bool has(Effects effect) const { return (effects & effect) != 0; }
  /// Cycles from issue until another instruction can read the result.
  constexpr int latency() const {
    return timing >= Timing::MultiplyAdd ? 2 : 1;
  }
};

llvm::ArrayRef<Form> instructionTable();

/// The form of `opcode` with modifier `mod`, or null if the chip has none.
const Form *findForm(Chip chip, Opcode opcode, int mod);

/// The first form of `opcode` on either chip, or null if it has none.
const Form *findAnyForm(Opcode opcode);

/// The form of an instruction whose modifier some chip accepts.
const Form &formOf(const Instruction &instruction);

/// Whether the instruction reads or writes the register. Neither counts the
/// old value that a disabled lane keeps.
bool readsRegister(const Instruction &instruction, int reg);
bool writesRegister(const Instruction &instruction, int reg);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTIONTABLE_H
