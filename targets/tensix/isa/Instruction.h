// One Tensix instruction as plain fields, and the names of the values that the
// fields can take. InstructionTable.h says what each instruction does to them.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTION_H
#define LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTION_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace lanewise::tensix {

enum class Chip : uint8_t { Wormhole, Blackhole };

/// The chip's name as a target: "wormhole" or "blackhole".
llvm::StringRef chipName(Chip chip);
std::optional<Chip> parseChip(llvm::StringRef name);

/// Each enumerator's value is the top byte of the instruction word.
enum class Opcode : uint8_t {
  NOP = 0x02,
  REPLAY = 0x04,
  SETRWC = 0x37,
  INCRWC = 0x38,
  SFPLOAD = 0x70,
  SFPLOADI = 0x71,
  SFPSTORE = 0x72,
  SFPLUT = 0x73,
  SFPMULI = 0x74,
  SFPADDI = 0x75,
  SFPDIVP2 = 0x76,
  SFPEXEXP = 0x77,
  SFPEXMAN = 0x78,
  SFPIADD = 0x79,
  SFPSHFT = 0x7a,
  SFPSETCC = 0x7b,
  SFPMOV = 0x7c,
  SFPABS = 0x7d,
  SFPAND = 0x7e,
  SFPOR = 0x7f,
  SFPNOT = 0x80,
  SFPLZ = 0x81,
  SFPSETEXP = 0x82,
  SFPSETMAN = 0x83,
  SFPMAD = 0x84,
  SFPADD = 0x85,
  SFPMUL = 0x86,
  SFPPUSHC = 0x87,
  SFPPOPC = 0x88,
  SFPSETSGN = 0x89,
  SFPENCC = 0x8a,
  SFPCOMPC = 0x8b,
  SFPTRANSP = 0x8c,
  SFPXOR = 0x8d,
  SFPSTOCHRND = 0x8e,
  SFPNOP = 0x8f,
  SFPCAST = 0x90,
  SFPCONFIG = 0x91,
  SFPSWAP = 0x92,
  SFPSHFT2 = 0x94,
  SFPLUTFP32 = 0x95,
  SFPLE = 0x96,
  SFPGT = 0x97,
  SFPMUL24 = 0x98,
  SFPARECIP = 0x99,
  SETC16 = 0xb2,
};

/// The fields have the names that Tenstorrent's ISA documentation gives them.
/// Those that an instruction does not have stay zero.
struct Instruction {
  Opcode opcode = Opcode::SFPNOP;
  int vd = 0;
  int va = 0;
  int vb = 0;
  int vc = 0;
  /// The modifier; for SFPLOAD and SFPSTORE, the format.
  int mod = 0;
  /// An immediate, a Dst address, a counter step or a replay length. It is
  /// negative only where the hardware sign-extends a 12-bit field.
  int imm = 0;
  /// The address mode of SFPLOAD and SFPSTORE: see addressModeOfSlot.
  int addrMode = 0;
  /// REPLAY's first slot, SETC16's register, or the counters that SETRWC sets.
  int index = 0;
  /// Whether a recording REPLAY also executes what it records.
  int execute = 0;

  bool operator==(const Instruction &) const = default;
};

inline constexpr int kLaneCount = 32;
inline constexpr int kRegisterCount = 16;
/// LReg0 to LReg7, the only registers that ordinary instructions can write.
inline constexpr int kGeneralRegisterCount = 8;
inline constexpr int kFlagStackDepth = 8;
inline constexpr int kReplaySlotCount = 32;
inline constexpr int kAddressSlotCount = 8;
/// A tile spans 64 Dst addresses, and a vector two.
inline constexpr int kTileAddresses = 64;
inline constexpr int kVectorAddresses = 2;
inline constexpr int kDstAddresses = 1024;

/// Registers with a fixed role.
namespace lreg {
inline constexpr int kLutInput = 3;
inline constexpr int kZero = 9;
inline constexpr int kOne = 10;
inline constexpr int kMinusOne = 11;
inline constexpr int kFirstProgrammable = 12;
inline constexpr int kLastProgrammable = 14;
inline constexpr int kTwiceLane = 15;
/// As the source of SFPMOV with mod::kMovSpecial, the PRNG.
inline constexpr int kRandomSource = 9;
/// As the destination of SFPCONFIG, the lane configuration.
inline constexpr int kLaneConfig = 15;
} // namespace lreg

/// Modifiers. The instruction table says which ones combine, and on which chip.
namespace mod {
// SFPLOAD and SFPSTORE. The raw formats move Dst's own bit order.
inline constexpr int kFormatDefault = 0;
inline constexpr int kFormatBf16 = 2;
inline constexpr int kFormatFp32 = 3;
inline constexpr int kFormatBits32 = 4;
inline constexpr int kFormatRaw16 = 6;
inline constexpr int kFormatRaw32 = 7;
inline constexpr int kFormatRaw32Rotated = 9;
inline constexpr int kFormatSignMagnitude = 12;
inline constexpr int kFormatRawLow = 14;
inline constexpr int kFormatRawHigh = 15;
// SFPLOADI. The last two keep the other half of the register.
inline constexpr int kLoadBf16 = 0;
inline constexpr int kLoadFp16 = 1;
inline constexpr int kLoadUnsigned = 2;
inline constexpr int kLoadSigned = 4;
inline constexpr int kLoadHigh = 8;
inline constexpr int kLoadLow = 10;
// SFPMAD, SFPADD and SFPMUL.
inline constexpr int kNegateProduct = 1;
inline constexpr int kNegateAddend = 2;
// SFPIADD, SFPSHFT, SFPSETEXP, SFPSETMAN, SFPSETSGN and SFPCONFIG.
inline constexpr int kImmediate = 1;
// SFPIADD, which flags a negative result unless told otherwise.
inline constexpr int kSubtract = 2;
inline constexpr int kKeepFlags = 4;
// SFPIADD and SFPEXEXP.
inline constexpr int kInvertFlags = 8;
// SFPEXEXP (flags a negative result) and SFPLZ (flags a non-zero input).
inline constexpr int kSetFlags = 2;
// SFPEXEXP, SFPEXMAN, SFPSETEXP, SFPDIVP2, SFPLZ, SFPABS and SFPCAST.
inline constexpr int kBiasedExponent = 1;
inline constexpr int kNoHiddenBit = 1;
inline constexpr int kCopyExponent = 2;
inline constexpr int kAddToExponent = 1;
inline constexpr int kIgnoreSign = 4;
inline constexpr int kAbsFloat = 1;
inline constexpr int kCastTwosComplement = 3;
// SFPSHFT.
inline constexpr int kShiftArithmetic = 2;
inline constexpr int kShiftVc = 4;
// SFPSHFT2.
inline constexpr int kRotateLanes = 3;
inline constexpr int kShiftLanes = 4;
inline constexpr int kShiftVbByVc = 5;
// SFPAND and SFPOR.
inline constexpr int kUseVb = 1;
// SFPMUL24.
inline constexpr int kUpperProduct = 1;
// SFPMOV.
inline constexpr int kMovNegate = 1;
inline constexpr int kMovAllLanes = 2;
inline constexpr int kMovSpecial = 8;
// SFPSETCC.
inline constexpr int kIfNegative = 0;
inline constexpr int kIfNonZero = 2;
inline constexpr int kIfNonNegative = 4;
inline constexpr int kIfZero = 6;
// SFPENCC. With the second, bit 0 of the immediate turns predication on and
// bit 1 is every lane's flag.
inline constexpr int kSetAllFlags = 0;
inline constexpr int kFlagsFromImmediate = 10;
// SFPGT and SFPLE, which compare VD with VC.
inline constexpr int kCompareToFlags = 1;
inline constexpr int kCompareToMask = 8;
// SFPSTOCHRND.
inline constexpr int kRoundToBf16 = 1;
inline constexpr int kRoundToUInt8 = 2;
inline constexpr int kRoundToInt8 = 3;
inline constexpr int kRoundToUInt16 = 6;
inline constexpr int kRoundToInt16 = 7;
// SFPSWAP, named for what VD gets.
inline constexpr int kSwapAlways = 0;
inline constexpr int kSwapMin = 1;
inline constexpr int kSwapMinInRows01 = 2;
inline constexpr int kSwapMinInRows02 = 3;
inline constexpr int kSwapMax = 9;
// SFPLUT and SFPLUTFP32.
inline constexpr int kLutKeepSign = 4;
inline constexpr int kLutSixEntries = 2;
// INCRWC and SETRWC.
inline constexpr int kFromSavedCounter = 4;
// REPLAY.
inline constexpr int kRecord = 1;
} // namespace mod

/// The bit of SETRWC's `index` that selects the Dst counter.
inline constexpr int kDstCounter = 4;

/// What a load or store does to the Dst counter afterwards.
struct AddressSlot {
  /// Modulo 1024, so it may be negative.
  int increment = 0;
  /// Step the saved counter, and copy it to the counter.
  bool fromSaved = false;
  bool clear = false;
  /// Step the counter, and copy it to the saved counter.
  bool toSaved = false;

  /// To and from the value of the slot's SETC16 register.
  int pack() const;
  static AddressSlot unpack(int value);
};

/// SETC16 registers. Only Wormhole has the second.
inline constexpr int kDstOffsetRegister = 1;
inline constexpr int kAddressSlotBaseRegister = 2;
constexpr int addressSlotRegister(Chip chip, int slot) {
  return (chip == Chip::Wormhole ? 23 : 28) + slot;
}
/// A slot also steps the matrix unit's source counters and its address mode
/// bias. Writing 0 to these two registers stops that.
constexpr int addressSlotSourceRegister(Chip chip, int slot) {
  return chip == Chip::Wormhole ? 7 + 2 * slot : 12 + slot;
}
constexpr int addressSlotBiasRegister(Chip chip, int slot) {
  return (chip == Chip::Wormhole ? 48 : 47) + slot;
}

/// The address mode that selects one of slots 4 to 7 under the LLK's wrapper,
/// which on Wormhole sets the slot base.
constexpr int addressModeOfSlot(Chip chip, int slot) {
  return chip == Chip::Wormhole ? slot - 4 : slot;
}

Instruction recordReplay(int firstSlot, int length, bool execute);
Instruction playReplay(int firstSlot, int length);
/// Adds 0 to 15 to the Dst counter, and leaves the saved counter alone.
Instruction stepCounter(int step);
Instruction programAddressSlot(Chip chip, int slot, AddressSlot setting);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_INSTRUCTION_H
