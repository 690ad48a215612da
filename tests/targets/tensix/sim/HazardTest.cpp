// Each hazard rule, as the scheduler asks for it and the simulator enforces it.

#include "targets/tensix/isa/Encoding.h"
#include "targets/tensix/isa/Hazards.h"
#include "targets/tensix/sim/Simulator.h"
#include "tests/StatusMatchers.h"

namespace lanewise::tensix {
namespace {

using enum Opcode;
using enum Chip;
using enum Hazard::Kind;

Result<RunCost> run(Chip chip, std::initializer_list<Instruction> program) {
  std::vector<uint32_t> words;
  for (const Instruction &instruction : program)
    words.push_back(valueOf(encode(chip, instruction)));
  return Simulator(chip, DstMode::BF16).run(words);
}

void expectHazard(Chip chip, const Instruction &first, const Instruction &next,
                  Hazard::Kind kind) {
  SCOPED_TRACE(chipName(chip).str() + ": " + disassemble(first) + "; " +
               disassemble(next));
  EXPECT_EQ(hazardBetween(chip, first, next).kind, kind);
  if (kind == NeedsGap)
    EXPECT_THAT(run(chip, {first, next}), FailsWith("hazard"));
  else
    EXPECT_EQ(valueOf(run(chip, {first, next})).cycles, kind == Stall ? 3 : 2);
  for (Opcode filler : {SFPNOP, INCRWC})
    EXPECT_EQ(valueOf(run(chip, {first, {.opcode = filler}, next})).cycles, 3);
}

void expectHazards(const Instruction &first, const Instruction &next,
                   Hazard::Kind onWormhole, Hazard::Kind onBlackhole) {
  expectHazard(Wormhole, first, next, onWormhole);
  expectHazard(Blackhole, first, next, onBlackhole);
}

Instruction mad(int vd) {
  return {.opcode = SFPMAD, .vd = vd, .va = 9, .vb = 9, .vc = 9};
}
Instruction copy(int vd, int vc) {
  return {.opcode = SFPMOV, .vd = vd, .vc = vc};
}

TEST(TensixHazards, TheMultiplyAddGroupTakesTwoCycles) {
  Instruction group[] = {
      mad(1),
      {.opcode = SFPADD, .vd = 1, .va = lreg::kOne},
      {.opcode = SFPMUL, .vd = 1, .vc = lreg::kZero},
      {.opcode = SFPADDI, .vd = 1},
      {.opcode = SFPMULI, .vd = 1},
      {.opcode = SFPLUT, .vd = 1, .mod = mod::kLutKeepSign},
      {.opcode = SFPLUTFP32, .vd = 1, .mod = mod::kLutSixEntries},
  };
  for (const Instruction &first : group) {
    expectHazards(first, copy(2, 1), NeedsGap, Stall);
    expectHazards(first, copy(2, 3), None, None);
  }
  expectHazard(Blackhole, {.opcode = SFPMUL24, .vd = 1, .vc = lreg::kZero},
               copy(2, 1), Stall);
  expectHazards(copy(1, 0), copy(2, 1), None, None);
}

TEST(TensixHazards, EveryKindOfReadCounts) {
  Instruction readers[] = {
      {.opcode = SFPMAD, .va = 1},
      {.opcode = SFPMAD, .vb = 1},
      {.opcode = SFPMAD, .vc = 1},
      {.opcode = SFPSTORE, .vd = 1},
      {.opcode = SFPLOADI, .vd = 1, .mod = mod::kLoadLow},
      {.opcode = SFPLOAD, .vd = 1, .mod = mod::kFormatRawHigh},
      {.opcode = SFPMULI, .vd = 1},
      {.opcode = SFPXOR, .vd = 1},
      {.opcode = SFPAND, .vd = 1},
      {.opcode = SFPSETEXP, .vd = 1},
      {.opcode = SFPSETMAN, .vd = 1},
      {.opcode = SFPSETSGN, .vd = 1},
      {.opcode = SFPSETCC, .vc = 1},
      {.opcode = SFPIADD, .vc = 1},
      {.opcode = SFPLUT, .mod = mod::kLutKeepSign},
      {.opcode = SFPTRANSP},
      {.opcode = SFPSWAP, .vd = 1, .mod = mod::kSwapAlways},
  };
  for (const Instruction &next : readers)
    expectHazards(mad(1), next, NeedsGap, Stall);
}

TEST(TensixHazards, OverwritingIsNotReading) {
  for (Opcode opcode : {SFPSETEXP, SFPSETMAN, SFPSETSGN, SFPIADD})
    expectHazards(mad(1), {.opcode = opcode, .vd = 1, .mod = mod::kImmediate},
                  None, None);
  expectHazards(mad(1), {.opcode = SFPLOADI, .vd = 1}, None, None);
}

TEST(TensixHazards, BlackholesInterlockMissesSomeReads) {
  Instruction missed[] = {
      {.opcode = SFPIADD, .vd = 0, .vc = 2},
      {.opcode = SFPSHFT, .vd = 0, .vc = 2},
      {.opcode = SFPSHFT, .vd = 0, .mod = mod::kImmediate},
      {.opcode = SFPCONFIG, .vd = 12},
      {.opcode = SFPSWAP, .vd = 0, .vc = 2, .mod = mod::kSwapMin},
      {.opcode = SFPSWAP, .vd = 2, .vc = 0, .mod = mod::kSwapMax},
      {.opcode = SFPSHFT2, .vd = 2, .vc = 0, .mod = mod::kRotateLanes},
      {.opcode = SFPSHFT2, .vd = 2, .vb = 0, .vc = 3, .mod = mod::kShiftVbByVc},
  };
  for (const Instruction &next : missed)
    expectHazards(mad(0), next, NeedsGap, NeedsGap);
  for (Opcode opcode : {SFPAND, SFPOR}) {
    Instruction next = {
        .opcode = opcode, .vd = 1, .vb = 2, .vc = 3, .mod = mod::kUseVb};
    expectHazard(Blackhole, mad(2), next, NeedsGap);
    expectHazard(Blackhole, mad(3), next, Stall);
  }
}

TEST(TensixHazards, BlackholesInterlockAssumesSomeReads) {
  expectHazard(Blackhole, mad(1),
               {.opcode = SFPAND, .vd = 1, .vb = 2, .mod = mod::kUseVb}, Stall);
  expectHazards(mad(1),
                {.opcode = SFPSTOCHRND, .vb = 1, .mod = mod::kRoundToBf16},
                None, Stall);
}

TEST(TensixHazards, ASwapHoldsUpWhateverFollows) {
  Instruction swap = {
      .opcode = SFPSWAP, .vd = 1, .vc = 2, .mod = mod::kSwapMin};
  expectHazards(swap, copy(4, 5), Stall, Stall);
  expectHazards(swap, copy(4, 1), Stall, Stall);
  expectHazards(swap, {.opcode = SFPLOADI, .vd = 2, .mod = mod::kLoadHigh},
                NeedsGap, Stall);
  expectHazards(swap, {.opcode = SFPLOAD, .vd = 1, .mod = mod::kFormatRawLow},
                NeedsGap, Stall);
  expectHazards(swap, {.opcode = SFPLOADI, .vd = 3, .mod = mod::kLoadHigh},
                Stall, Stall);
}

TEST(TensixHazards, AShuffleForbidsManyFollowersOnWormhole) {
  Instruction shuffle = {.opcode = SFPSHFT2, .vd = 1, .mod = mod::kRotateLanes};
  expectHazards(shuffle, copy(4, 5), NeedsGap, Stall);
  expectHazards(shuffle, {.opcode = SFPSTORE, .vd = 1}, NeedsGap, Stall);
  expectHazards(shuffle, {.opcode = SFPSTORE, .vd = 2}, None, Stall);
}

TEST(TensixHazards, ReplayFillsNoGap) {
  // The end of one pass meets the start of the next.
  EXPECT_THAT(run(Wormhole, {recordReplay(0, 2, true), copy(2, 1), mad(1),
                             playReplay(0, 2)}),
              FailsWith("word 3 (04000020): replay slot 0: hazard"));
  EXPECT_THAT(
      run(Wormhole, {mad(1), recordReplay(0, 1, false), {}, copy(2, 1)}),
      FailsWith("hazard"));
}

TEST(TensixHazards, VirtualRegistersWork) {
  EXPECT_EQ(hazardBetween(Wormhole, mad(100), copy(101, 100)).kind, NeedsGap);
  EXPECT_EQ(hazardBetween(Wormhole, mad(100), copy(101, 4)).kind, None);
}

TEST(TensixHazards, EarlyReloadsAreCountedButAllowed) {
  Instruction store = {.opcode = SFPSTORE, .imm = 4};
  Instruction load = {.opcode = SFPLOAD, .imm = 4};
  auto count = [](std::initializer_list<Instruction> program) {
    return valueOf(run(Blackhole, program)).earlyReloads;
  };
  EXPECT_EQ(count({store, load}), 1);
  EXPECT_EQ(count({store, {}, {}, {}, load}), 1);
  EXPECT_EQ(count({store, {}, {}, {}, {}, load}), 0);
  EXPECT_EQ(count({store, stepCounter(2), load}), 0);
}

} // namespace
} // namespace lanewise::tensix
