// What the conformance vectors leave out: counts, tiles, SETC16, the overlay of
// 32-bit cells, and the states that are refused.

#include "targets/tensix/sim/Simulator.h"

#include "tests/StatusMatchers.h"

#include <numeric>

namespace lanewise::tensix {
namespace {

using enum Chip;
using testing::Each;

Tile countingTile() {
  Tile tile;
  std::iota(tile.begin(), tile.end(), 0x1000);
  return tile;
}

TEST(TensixSimulator, CountsCyclesAndWords) {
  Simulator simulator(Wormhole, DstMode::BF16);
  // Records two SFPNOPs without running them, then plays them three times.
  RunCost recording =
      valueOf(simulator.run({0x04000021, 0x8f000000, 0x8f000000}));
  EXPECT_EQ(recording.cycles, 3);
  RunCost playing =
      valueOf(simulator.run({0x04000020, 0x04000020, 0x04000020}));
  EXPECT_EQ(playing.cycles, 6);
  EXPECT_EQ(playing.words, 3);
}

TEST(TensixSimulator, LaysTilesOutInFaces) {
  for (DstMode mode : {DstMode::BF16, DstMode::FP32}) {
    Simulator simulator(Blackhole, mode);
    int last = dstTileCount(mode) - 1;
    simulator.writeTile(last, countingTile());
    EXPECT_EQ(simulator.readTile(last), countingTile());
    EXPECT_THAT(simulator.readTile(last - 1), Each(0U));
    auto cell = [&](int row, int column) {
      return simulator.state().dst.readRow(mode, 64 * last + row)[column] -
             0x1000;
    };
    EXPECT_EQ(cell(1, 3), 1U * 32 + 3);
    EXPECT_EQ(cell(16, 0), 16U);
    EXPECT_EQ(cell(32, 0), 16U * 32);
    EXPECT_EQ(cell(63, 15), 1023U);
  }
}

TEST(TensixSimulator, TheWrapperAndSlotSixWalkATile) {
  for (Chip chip : {Wormhole, Blackhole}) {
    bool wormhole = chip == Wormhole;
    Simulator simulator(chip, DstMode::BF16);
    // Slot 6 adds 2, and each store puts 1.0 through it.
    ASSERT_THAT(simulator.run({wormhole ? 0xb21d0002 : 0xb2220002}), IsOk());
    std::vector<uint32_t> face(8, wormhole ? 0x72a08000 : 0x72a0c000);
    simulator.enterWrapper(2);
    for (int call = 0; call < 4; ++call) {
      ASSERT_THAT(simulator.run(face), IsOk());
      simulator.advanceFace();
    }
    EXPECT_THAT(simulator.readTile(1), Each(0U));
    EXPECT_THAT(simulator.readTile(2), Each(0x3f80U));
    EXPECT_THAT(simulator.readTile(3), Each(0U));
  }
}

TEST(TensixSimulator, SetsTheOffsetAndTheSlotBase) {
  Simulator simulator(Wormhole, DstMode::BF16);
  ASSERT_THAT(simulator.run({0xb2010080, 0xb2020001}), IsOk());
  EXPECT_EQ(simulator.state().dstOffset, 128);
  EXPECT_TRUE(simulator.state().upperSlots);
}

TEST(TensixSimulator, WideCellsOverlayNarrowOnes) {
  Simulator simulator(Blackhole, DstMode::BF16);
  // Stores all 32 bits of 40490fdb at 32-bit row 64, and at row 120.
  ASSERT_THAT(simulator.run({0x71084049, 0x710a0fdb, 0x72040040, 0x72040078}),
              IsOk());
  const Dst &dst = simulator.state().dst;
  EXPECT_EQ(dst.readRow(DstMode::FP32, 64)[0], 0x40490fdbU);
  EXPECT_EQ(dst.readRow(DstMode::BF16, 128)[0], 0x4049U);
  EXPECT_EQ(dst.readRow(DstMode::BF16, 240)[0], 0x4049U);
  // The low half is stored as it is, so as a bf16 its fields come out swapped.
  EXPECT_EQ(dst.readRow(DstMode::BF16, 136)[0], 0x6d8fU);
  EXPECT_THAT(simulator.readTile(1), Each(0U));
}

TEST(TensixSimulator, SeedsLanesTwoStepsApart) {
  Simulator simulator(Wormhole, DstMode::BF16);
  simulator.seedPrng(0xd5d54043);
  Lanes seeded = simulator.state().prng;
  EXPECT_EQ(seeded[0], 0xafae7541U);
  ASSERT_THAT(simulator.run({0x7c000908, 0x7c000908}), IsOk());
  EXPECT_EQ(simulator.state().prng[1], seeded[0]);
}

TEST(TensixSimulator, StopsAtWhatItDoesNotModel) {
  std::pair<std::vector<uint32_t>, const char *> refused[] = {
      {{0x8f000000, 0x93000000}, "word 1 (93000000): opcode 0x93"},
      {{0x88000000}, "the flag stack is empty"},
      {std::vector<uint32_t>(9, 0x87000000),
       "word 8 (87000000): `SFPPUSHC`: the flag stack is full"},
      {{0x8a00200a, 0x7b000000}, "predication off"},
      {{0x8a00200a, 0x8b000000}, "predication off"},
      {{0x8a00100a, 0x910000c0}, "all lanes enabled"},
      {{0x7c000f00, 0x910000c0}, "lanes are all equal"},
      {{0x71020004, 0x910000f0}, "lane configuration of zero"},
      {{0x38004000, 0x70000000}, "address 1, which is odd"},
      {{0xb2000001}, "this setting is not modelled"},
      {{0xb2360001}, "this setting is not modelled"},
      {{0x04000010}, "nothing was recorded there"},
      {{0x04000011, 0x04000010}, "a REPLAY cannot be recorded"},
      {{0x04000031, 0x8f000000},
       "2 of a REPLAY's instructions still to record"},
  };
  for (const auto &[words, message] : refused)
    EXPECT_THAT(Simulator(Wormhole, DstMode::BF16).run(words),
                FailsWith(message));
}

} // namespace
} // namespace lanewise::tensix
