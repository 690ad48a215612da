// The rows of the instruction table. They follow Tenstorrent's ISA
// documentation and the macros in its ckernel_ops.h.

#include "targets/tensix/isa/InstructionTable.h"

#include <array>
#include <cassert>

namespace lanewise::tensix {
namespace {

template <typename... Values>
constexpr NibbleSet anyOf(Values... values) {
  return ((1 << values) | ...);
}

constexpr Argument kZero = {};
constexpr Argument kMod = {Field::Mod, 0, 4};
constexpr Argument kD = {Field::VD, 4, 4};
constexpr Argument kC = {Field::VC, 8, 4};
constexpr Argument kB = {Field::VB, 12, 4};
constexpr Argument kA = {Field::VA, 16, 4};
constexpr Argument kImm12 = {Field::Imm, 12, 12};
constexpr Argument kLowImm16 = {Field::Imm, 0, 16};
constexpr Argument kHighD = {Field::VD, 20, 4};
constexpr Argument kHighMod = {Field::Mod, 16, 4};
constexpr Argument kCounterMod = {Field::Mod, 18, 4};
constexpr Argument kCounterStep = {Field::Imm, 14, 4};

constexpr Argument kNoOperands[] = {kZero, kZero, kZero, kZero};
constexpr Argument kOneSource[] = {kZero, kC, kD, kMod};
constexpr Argument kTwoSources[] = {kB, kC, kD, kMod};
constexpr Argument kThreeSources[] = {kA, kB, kC, kD, kMod};
constexpr Argument kWithImmediate[] = {kImm12, kC, kD, kMod};
constexpr Argument kWideImmediate[] = {{Field::Imm, 8, 16}, kD, kMod};
constexpr Argument kTest[] = {kZero, kC, kZero, kMod};
constexpr Argument kEnableFlags[] = {kImm12, kZero, kZero, kMod};
constexpr Argument kCast[] = {kC, kD, kMod};
constexpr Argument kRound[] = {kZero, kZero, kB, kC, kD, kMod};
constexpr Argument kLut[] = {kHighD, kHighMod, kZero};
constexpr Argument kLutFp32[] = {kD, kMod};
constexpr Argument kLoadImmediate[] = {kHighD, kHighMod, kLowImm16};
constexpr Argument kMemory[] = {
    kHighD, kHighMod, {Field::AddrMode, 13, 3}, {Field::Imm, 0, 10}};
constexpr Argument kReplay[] = {{Field::Index, 14, 5},
                                {Field::Imm, 4, 6},
                                {Field::Execute, 1, 1},
                                {Field::Mod, 0, 1}};
constexpr Argument kSetCounter[] = {kZero, kCounterMod, kCounterStep,
                                    kZero, kZero,       {Field::Index, 0, 4}};
constexpr Argument kStepCounter[] = {kCounterMod, kCounterStep, kZero, kZero};
constexpr Argument kSetConfig[] = {{Field::Index, 16, 8}, kLowImm16};

constexpr ImmediateRange kSigned12 = {-2048, 2047};
constexpr ImmediateRange kUnsigned16 = {0, 0xffff};
constexpr ImmediateRange kAddresses = {0, kDstAddresses - 1};

constexpr Operands kGeneral = 0xff;
/// A VD from 12 up stores the word as a macro template instead of running it.
constexpr NibbleSet kBelowTemplates = 0xfff;

constexpr Effects kNoEffects = 0;
constexpr Effects kSetsFlags = kReadsFlags | kWritesFlags;
constexpr Effects kLoads = kReadsFlags | kReadsDst | kUsesAddressing;

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
  // Control.
  {.opcode = NOP, .name = "NOP", .modifiers = anyOf(0), .effects = kNoEffects,
   .timing = Timing::Control},
  {.opcode = REPLAY, .name = "REPLAY", .modifiers = anyOf(0, 1),
   .arguments = kReplay, .effects = kNoEffects, .timing = Timing::Control,
   .immediates = {1, kReplaySlotCount}},
  {.opcode = SETRWC, .name = "SETRWC", .modifiers = anyOf(0, 4),
   .arguments = kSetCounter, .effects = kUsesAddressing,
   .timing = Timing::Control, .immediates = {0, 15}},
  {.opcode = INCRWC, .name = "INCRWC", .modifiers = anyOf(0, 4),
   .arguments = kStepCounter, .effects = kUsesAddressing,
   .timing = Timing::Control, .immediates = {0, 15}},
  {.opcode = SETC16, .name = "SETC16", .modifiers = anyOf(0),
   .arguments = kSetConfig, .effects = kUsesAddressing,
   .timing = Timing::Control, .immediates = kUnsigned16},
  {.opcode = SFPNOP, .name = "SFPNOP", .modifiers = anyOf(0),
   .effects = kNoEffects, .timing = Timing::Idle},

  // Loads and stores.
  {.opcode = SFPLOAD, .name = "SFPLOAD", .modifiers = anyOf(0, 2, 3, 4, 6, 12),
   .arguments = kMemory, .writes = kVD, .effects = kLoads,
   .timing = Timing::Transfer, .immediates = kAddresses,
   .destinations = kBelowTemplates},
  {.opcode = SFPLOAD, .name = "SFPLOAD", .modifiers = anyOf(14, 15),
   .arguments = kMemory, .reads = kVD, .writes = kVD,
   .effects = kLoads | kMergesHalf, .timing = Timing::Transfer,
   .immediates = kAddresses, .destinations = kBelowTemplates},
  {.opcode = SFPSTORE, .name = "SFPSTORE",
   .modifiers = anyOf(0, 2, 3, 4, 6, 7, 9, 12, 14, 15), .arguments = kMemory,
   .reads = kVD, .effects = kReadsFlags | kWritesDst | kUsesAddressing,
   .timing = Timing::Transfer, .immediates = kAddresses,
   .destinations = kBelowTemplates},
  {.opcode = SFPLOADI, .name = "SFPLOADI", .modifiers = anyOf(0, 1, 2, 4),
   .arguments = kLoadImmediate, .writes = kVD, .timing = Timing::Transfer,
   .immediates = kUnsigned16},
  {.opcode = SFPLOADI, .name = "SFPLOADI", .modifiers = anyOf(8, 10),
   .arguments = kLoadImmediate, .reads = kVD, .writes = kVD,
   .effects = kReadsFlags | kMergesHalf, .timing = Timing::Transfer,
   .immediates = kUnsigned16},
  {.opcode = SFPCONFIG, .name = "SFPCONFIG", .modifiers = anyOf(0),
   .arguments = kWideImmediate, .reads = anyOf(0), .writes = kVD,
   .timing = Timing::Transfer,
   .destinations = anyOf(11, 12, 13, 14, lreg::kLaneConfig),
   .missedReads = anyOf(0)},
  {.opcode = SFPCONFIG, .name = "SFPCONFIG", .modifiers = anyOf(1),
   .arguments = kWideImmediate, .writes = kVD, .timing = Timing::Transfer,
   .destinations = anyOf(lreg::kMinusOne, lreg::kLaneConfig)},

  // The multiply-add group.
  {.opcode = SFPMAD, .name = "SFPMAD", .modifiers = anyOf(0),
   .blackholeModifiers = anyOf(1, 2, 3), .arguments = kThreeSources,
   .reads = kVA | kVB | kVC, .writes = kVD, .timing = Timing::MultiplyAdd},
  {.opcode = SFPADD, .name = "SFPADD", .modifiers = anyOf(0),
   .blackholeModifiers = anyOf(1, 2, 3), .arguments = kThreeSources,
   .reads = kVA | kVB | kVC, .writes = kVD, .timing = Timing::MultiplyAdd},
  {.opcode = SFPMUL, .name = "SFPMUL", .modifiers = anyOf(0),
   .blackholeModifiers = anyOf(1), .arguments = kThreeSources,
   .reads = kVA | kVB | kVC, .writes = kVD, .timing = Timing::MultiplyAdd,
   .sources = anyOf(lreg::kZero)},
  {.opcode = SFPMUL24, .name = "SFPMUL24", .blackholeModifiers = anyOf(0, 1),
   .arguments = kThreeSources, .reads = kVA | kVB | kVC, .writes = kVD,
   .timing = Timing::MultiplyAdd, .sources = anyOf(lreg::kZero)},
  {.opcode = SFPMULI, .name = "SFPMULI", .modifiers = anyOf(0),
   .arguments = kWideImmediate, .reads = kVD, .writes = kVD,
   .timing = Timing::MultiplyAdd, .immediates = kUnsigned16},
  {.opcode = SFPADDI, .name = "SFPADDI", .modifiers = anyOf(0),
   .arguments = kWideImmediate, .reads = kVD, .writes = kVD,
   .timing = Timing::MultiplyAdd, .immediates = kUnsigned16},
  {.opcode = SFPLUT, .name = "SFPLUT", .modifiers = anyOf(4), .arguments = kLut,
   .reads = anyOf(0, 1, 2, 3), .writes = kVD, .timing = Timing::MultiplyAdd},
  {.opcode = SFPLUTFP32, .name = "SFPLUTFP32", .modifiers = anyOf(2),
   .arguments = kLutFp32, .reads = anyOf(0, 1, 2, 3, 4, 5, 6), .writes = kVD,
   .timing = Timing::MultiplyAdd},

  // Parts of a float, and conversions.
  {.opcode = SFPDIVP2, .name = "SFPDIVP2", .modifiers = anyOf(0, 1),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .immediates = {-128, 127}},
  {.opcode = SFPEXEXP, .name = "SFPEXEXP", .modifiers = anyOf(0, 1),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPEXEXP, .name = "SFPEXEXP", .modifiers = anyOf(2, 10),
   .arguments = kOneSource, .reads = kVC, .writes = kVD,
   .effects = kSetsFlags},
  {.opcode = SFPEXMAN, .name = "SFPEXMAN", .modifiers = anyOf(0, 1),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPSETEXP, .name = "SFPSETEXP", .modifiers = anyOf(0, 2),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPSETEXP, .name = "SFPSETEXP", .modifiers = anyOf(1),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .immediates = {0, 255}},
  {.opcode = SFPSETMAN, .name = "SFPSETMAN", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPSETMAN, .name = "SFPSETMAN", .modifiers = anyOf(1),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPSETSGN, .name = "SFPSETSGN", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPSETSGN, .name = "SFPSETSGN", .modifiers = anyOf(1),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .immediates = {0, 1}},
  {.opcode = SFPABS, .name = "SFPABS", .modifiers = anyOf(0, 1),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPARECIP, .name = "SFPARECIP", .blackholeModifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPCAST, .name = "SFPCAST", .modifiers = anyOf(0),
   .blackholeModifiers = anyOf(3), .arguments = kCast, .reads = kVC,
   .writes = kVD},
  {.opcode = SFPSTOCHRND, .name = "SFP_STOCH_RND",
   .modifiers = anyOf(1, 2, 3, 6, 7), .arguments = kRound, .reads = kVC,
   .writes = kVD, .effects = kReadsFlags | kAdvancesPrng, .assumedReads = kVB},

  // Integers and bits. The register forms of SFPIADD ignore their immediate.
  {.opcode = SFPIADD, .name = "SFPIADD", .modifiers = anyOf(4, 6),
   .arguments = kWithImmediate, .reads = kVC | kVD, .writes = kVD,
   .immediates = kSigned12, .missedReads = kVD},
  {.opcode = SFPIADD, .name = "SFPIADD", .modifiers = anyOf(0, 2, 8, 10),
   .arguments = kWithImmediate, .reads = kVC | kVD, .writes = kVD,
   .effects = kSetsFlags, .immediates = kSigned12, .missedReads = kVD},
  {.opcode = SFPIADD, .name = "SFPIADD", .modifiers = anyOf(5),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .immediates = kSigned12},
  {.opcode = SFPIADD, .name = "SFPIADD", .modifiers = anyOf(1, 9),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .effects = kSetsFlags, .immediates = kSigned12},
  {.opcode = SFPSHFT, .name = "SFPSHFT", .modifiers = anyOf(0),
   .blackholeModifiers = anyOf(2), .arguments = kOneSource, .reads = kVC | kVD,
   .writes = kVD, .missedReads = kVD},
  {.opcode = SFPSHFT, .name = "SFPSHFT", .modifiers = anyOf(1),
   .blackholeModifiers = anyOf(3), .arguments = kWithImmediate, .reads = kVD,
   .writes = kVD, .immediates = kSigned12, .missedReads = kVD},
  {.opcode = SFPSHFT, .name = "SFPSHFT", .blackholeModifiers = anyOf(5, 7),
   .arguments = kWithImmediate, .reads = kVC, .writes = kVD,
   .immediates = kSigned12},
  {.opcode = SFPSHFT2, .name = "SFPSHFT2", .modifiers = anyOf(5),
   .arguments = kTwoSources, .reads = kVB | kVC, .writes = kVD,
   .missedReads = kVB, .assumedReads = kVD},
  {.opcode = SFPAND, .name = "SFPAND", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPAND, .name = "SFPAND", .blackholeModifiers = anyOf(1),
   .arguments = kTwoSources, .reads = kVB | kVC, .writes = kVD,
   .missedReads = kVB, .assumedReads = kVD},
  {.opcode = SFPOR, .name = "SFPOR", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPOR, .name = "SFPOR", .blackholeModifiers = anyOf(1),
   .arguments = kTwoSources, .reads = kVB | kVC, .writes = kVD,
   .missedReads = kVB, .assumedReads = kVD},
  {.opcode = SFPXOR, .name = "SFPXOR", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPNOT, .name = "SFPNOT", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPLZ, .name = "SFPLZ", .modifiers = anyOf(0, 4),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPLZ, .name = "SFPLZ", .modifiers = anyOf(2),
   .arguments = kOneSource, .reads = kVC, .writes = kVD,
   .effects = kSetsFlags},

  // Moves.
  {.opcode = SFPMOV, .name = "SFPMOV", .modifiers = anyOf(0, 1),
   .arguments = kOneSource, .reads = kVC, .writes = kVD},
  {.opcode = SFPMOV, .name = "SFPMOV", .modifiers = anyOf(2),
   .arguments = kOneSource, .reads = kVC, .writes = kVD,
   .effects = kNoEffects},
  {.opcode = SFPMOV, .name = "SFPMOV", .modifiers = anyOf(8),
   .arguments = kOneSource, .writes = kVD,
   .effects = kReadsFlags | kAdvancesPrng,
   .sources = anyOf(lreg::kRandomSource)},
  {.opcode = SFPSWAP, .name = "SFPSWAP", .modifiers = anyOf(0),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVC | kVD,
   .timing = Timing::Swap, .destinations = kBelowTemplates},
  {.opcode = SFPSWAP, .name = "SFPSWAP", .modifiers = anyOf(1, 2, 3, 9),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVC | kVD,
   .timing = Timing::Swap, .destinations = kBelowTemplates,
   .missedReads = kVC | kVD},
  {.opcode = SFPSHFT2, .name = "SFPSHFT2", .modifiers = anyOf(3),
   .blackholeModifiers = anyOf(4), .arguments = kOneSource, .reads = kVC,
   .writes = kVD, .timing = Timing::Shuffle, .missedReads = kVC},
  {.opcode = SFPTRANSP, .name = "SFPTRANSP", .modifiers = anyOf(0),
   .arguments = kNoOperands, .reads = kGeneral, .writes = kGeneral,
   .timing = Timing::Transfer},

  // Comparisons and flags.
  {.opcode = SFPGT, .name = "SFPGT", .blackholeModifiers = anyOf(1),
   .arguments = kOneSource, .reads = kVC | kVD, .effects = kSetsFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPGT, .name = "SFPGT", .blackholeModifiers = anyOf(8),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPLE, .name = "SFPLE", .blackholeModifiers = anyOf(1),
   .arguments = kOneSource, .reads = kVC | kVD, .effects = kSetsFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPLE, .name = "SFPLE", .blackholeModifiers = anyOf(8),
   .arguments = kOneSource, .reads = kVC | kVD, .writes = kVD},
  {.opcode = SFPSETCC, .name = "SFPSETCC", .modifiers = anyOf(0, 2, 4, 6),
   .arguments = kTest, .reads = kVC, .effects = kSetsFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPENCC, .name = "SFPENCC", .modifiers = anyOf(0),
   .arguments = kEnableFlags, .effects = kWritesFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPENCC, .name = "SFPENCC", .modifiers = anyOf(10),
   .arguments = kEnableFlags, .effects = kWritesFlags,
   .timing = Timing::Transfer, .immediates = {0, 3}},
  {.opcode = SFPPUSHC, .name = "SFPPUSHC", .modifiers = anyOf(0),
   .arguments = kNoOperands, .effects = kSetsFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPPOPC, .name = "SFPPOPC", .modifiers = anyOf(0),
   .arguments = kNoOperands, .effects = kSetsFlags,
   .timing = Timing::Transfer},
  {.opcode = SFPCOMPC, .name = "SFPCOMPC", .modifiers = anyOf(0),
   .arguments = kNoOperands, .effects = kSetsFlags,
   .timing = Timing::Transfer},
};
// clang-format on

constexpr int kModifierCount = 16;

/// For each opcode, its first form and the form of each modifier.
struct OpcodeForms {
  uint8_t first = 0;
  std::array<uint8_t, kModifierCount> byModifier = {};
};

/// Rows are numbered from 1, so that 0 can mean none.
constexpr std::array<OpcodeForms, 256> kRows = [] {
  std::array<OpcodeForms, 256> rows = {};
  uint8_t row = 0;
  for (const Form &form : kForms) {
    ++row;
    OpcodeForms &forms = rows[static_cast<uint8_t>(form.opcode)];
    if (forms.first == 0)
      forms.first = row;
    for (int mod = 0; mod < kModifierCount; ++mod)
      if (form.modifiersOn(Chip::Blackhole) >> mod & 1)
        forms.byModifier[mod] = row;
  }
  return rows;
}();

const Form *formInRow(uint8_t row) {
  return row == 0 ? nullptr : &kForms[row - 1];
}

} // namespace

llvm::ArrayRef<Form> instructionTable() { return kForms; }

const Form *findForm(Chip chip, Opcode opcode, int mod) {
  if (mod < 0 || mod >= kModifierCount)
    return nullptr;
  const Form *form =
      formInRow(kRows[static_cast<uint8_t>(opcode)].byModifier[mod]);
  return form && (form->modifiersOn(chip) >> mod & 1) ? form : nullptr;
}

const Form *findAnyForm(Opcode opcode) {
  return formInRow(kRows[static_cast<uint8_t>(opcode)].first);
}

const Form &formOf(const Instruction &instruction) {
  // Blackhole has every form that Wormhole has.
  const Form *form =
      findForm(Chip::Blackhole, instruction.opcode, instruction.mod);
  assert(form && "no chip accepts this modifier");
  return *form;
}

bool readsRegister(const Instruction &instruction, int reg) {
  return contains(instruction, formOf(instruction).reads, reg);
}

bool writesRegister(const Instruction &instruction, int reg) {
  bool isConstant = reg >= kGeneralRegisterCount && reg < kRegisterCount;
  bool isWritable = instruction.opcode == Opcode::SFPCONFIG
                        ? reg != lreg::kLaneConfig
                        : !isConstant;
  return isWritable && contains(instruction, formOf(instruction).writes, reg);
}

} // namespace lanewise::tensix
