// RoPE's keys, frequencies and tables, against values worked out by hand.

#include "lanewise/builders/rope/RopeFrequencies.h"
#include "lanewise/builders/rope/RopeTable.h"
#include "tests/StatusMatchers.h"

#include <cmath>
#include <numbers>

using namespace lanewise;
using enum ElementType;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

static Result<RopeConfig> read(KeyMap given) {
  KeyReader keys(std::move(given));
  RopeConfig config = readRopeConfig(keys);
  LW_TRY(keys.finish());
  return config;
}

/// Unscaled, its four pairs turn by 1, 0.1, 0.01 and 0.001.
static RopeConfig decades(KeyMap keys = {}) {
  keys["head_dim"] = "8";
  return valueOf(read(keys));
}

static auto areNear(const std::vector<double> &expected) {
  return Pointwise(DoubleNear(1e-12), expected);
}

static const std::string original = "original_max_position_embeddings";

TEST(RopeConfig, SizesFollowFromTheHead) {
  RopeConfig config =
      valueOf(read({{"head_dim", "192"}, {"rotary_offset", "128"}}));
  EXPECT_EQ(config.rotaryDim, 64);
  EXPECT_EQ(config.kHeadDim, 192);
  EXPECT_EQ(config.kRotaryOffset, 128);
}

TEST(RopeConfig, NamesTheValueThatIsWrong) {
  std::pair<KeyMap, const char *> cases[] = {
      {{{"head_dim", "33"}}, "cannot rotate 33 channels"},
      {{{"head_dim", "32"}, {"rotary_dim", "34"}}, "rotary_dim 34"},
      {{{"rotary_offset", "128"}}, "rotary_offset 128"},
      {{{"k_head_dim", "64"}}, "k_head_dim 64"},
      {{{"theta", "0"}}, "theta is 0"},
      {{{"pairing", "neox"}}, "half, adjacent"},
      {{{"factor", "2"}}, "factor does not apply to scaling=none"},
      {{{"scaling", "linear"}}, "needs factor"},
      {{{"scaling", "linear"}, {"factor", "-1"}}, "factor is -1"},
      {{{"scaling", "yarn"}, {"factor", "2"}}, "needs original_max"},
      {{{"scaling", "longrope"}, {"factor", "2"}, {original, "8"}},
       "short_factor has 0 numbers, but rotary_dim 128 needs 64"},
      {{{"mrope_section", "16,24,25"}}, "16,24,25 must share out the 64"},
      {{{"mrope_interleaved", "true"}}, "needs mrope_section"},
      {{{"rounding", "staged"}, {"table_dtype", "f32"}}, "needs bf16"},
  };
  for (const auto &[keys, message] : cases)
    EXPECT_THAT(read(keys), FailsWith(message));
}

TEST(RopeConfig, SharesPairsAmongAxes) {
  KeyMap keys = {{"head_dim", "16"}, {"mrope_section", "5,2,1"}};
  EXPECT_THAT(positionAxes(valueOf(read(keys))),
              ElementsAre(0, 0, 0, 0, 0, 1, 1, 2));
  keys["mrope_interleaved"] = "true";
  EXPECT_THAT(positionAxes(valueOf(read(keys))),
              ElementsAre(0, 1, 2, 0, 1, 0, 0, 0));
}

TEST(RopeFrequencies, LinearAndProportional) {
  EXPECT_THAT(
      ropeFrequencies(decades({{"scaling", "linear"}, {"factor", "4"}})),
      areNear({0.25, 0.025, 0.0025, 0.00025}));
  EXPECT_THAT(ropeFrequencies(decades({{"scaling", "proportional"},
                                       {"partial_rotary_factor", "0.5"}})),
              areNear({1, 0.1, 0, 0}));
}

TEST(RopeFrequencies, DynamicStartsPastTheContext) {
  RopeConfig config =
      decades({{"scaling", "dynamic"}, {"factor", "7"}, {original, "100"}});
  EXPECT_THAT(ropeFrequencies(config, 100), areNear({1, 0.1, 0.01, 0.001}));
  // Theta grows by 8^(4/3) = 16, which halves the ratio between pairs.
  EXPECT_THAT(ropeFrequencies(config, 200),
              areNear({1, 0.05, 0.0025, 0.000125}));
}

TEST(RopeFrequencies, Llama3BlendsTheMiddleBand) {
  double fast = (10 / (2 * std::numbers::pi) - 1) / 3;
  EXPECT_THAT(
      ropeFrequencies(decades(
          {{"scaling", "llama3"}, {"factor", "8"}, {original, "1000"}})),
      areNear({1, 0.1, 0.01 * (fast + (1 - fast) / 8), 0.001 / 8}));
}

TEST(RopeFrequencies, YarnRampsBetweenWholePairs) {
  // 32 turns and 1 turn fall at pairs 0.70 and 2.20: the ramp is from 0 to 3.
  KeyMap keys = {{"scaling", "yarn"}, {"factor", "4"}, {original, "1000"}};
  EXPECT_THAT(ropeFrequencies(decades(keys)),
              areNear({1, 0.075, 0.005, 0.00025}));
  EXPECT_NEAR(ropeAmplitude(decades(keys).scaling), 1.1386294, 1e-7);
  keys["mscale"] = keys["mscale_all_dim"] = "0.707";
  EXPECT_EQ(ropeAmplitude(decades(keys).scaling), 1);
  keys["attention_factor"] = "1.5";
  EXPECT_EQ(ropeAmplitude(decades(keys).scaling), 1.5);
}

TEST(RopeTable, LongRopeSwitchesWithTheLargestPosition) {
  KeyMap keys = {{"scaling", "longrope"},
                 {"attention_factor", "1"},
                 {original, "16"},
                 {"short_factor", "1,1,1,1"},
                 {"long_factor", "2,2,2,2"}};
  auto cosineAtOne = [&](int64_t last) {
    std::vector<int64_t> positions = {1, last};
    return valueOf(buildRopeTable(decades(keys), F64,
                                  RopePositions::listed(positions)))
        .get(0);
  };
  EXPECT_EQ(cosineAtOne(15), std::cos(1.0));
  EXPECT_EQ(cosineAtOne(16), std::cos(0.5));
  keys["sequence_length"] = "17";
  EXPECT_EQ(cosineAtOne(15), std::cos(0.5));
}

TEST(RopeTable, RoundsOnceFromDouble) {
  // Just above a bf16 tie; rounding to f32 first would land on the tie.
  RopeConfig config = decades({{"attention_factor", "1.003906251"}});
  EXPECT_EQ(
      valueOf(buildRopeTable(config, BF16, RopePositions::first(1))).get(0),
      1.0078125);
}

TEST(RopeTable, F32AnglesAreRoundedAsInCudaKernels) {
  std::vector<int64_t> far = {131071};
  auto sineOfPairOne = [&](const char *angles) {
    return valueOf(buildRopeTable(decades({{"angles", angles}}), F64,
                                  RopePositions::listed(far)))
        .get(5);
  };
  EXPECT_NEAR(sineOfPairOne("f64"), std::sin(13107.1), 1e-10);
  EXPECT_EQ(sineOfPairOne("f32"), std::sin(double{131071.0F * 0.1F}));
}

TEST(RopeTable, TensixColumnsFollowThePairing) {
  double c0 = std::cos(33.0), s0 = std::sin(33.0);
  double c1 = std::cos(0.33), s1 = std::sin(0.33);
  auto row = [](const Tensor &table, size_t index) {
    return std::vector{table.get(4 * index), table.get(4 * index + 1),
                       table.get(4 * index + 2), table.get(4 * index + 3)};
  };
  auto build = [](const char *pairing) {
    RopeConfig config =
        valueOf(read({{"head_dim", "4"}, {"pairing", pairing}}));
    return valueOf(
        buildTensixRopeTables(config, F64, RopePositions::first(34)));
  };
  TensixRopeTables half = build("half"), adjacent = build("adjacent");
  EXPECT_THAT(half.cos.shape(), ElementsAre(2, 32, 4));
  EXPECT_THAT(row(half.cos, 33), areNear({c0, c1, c0, c1}));
  EXPECT_THAT(row(half.sin, 33), areNear({-s0, -s1, s0, s1}));
  EXPECT_THAT(row(adjacent.cos, 33), areNear({c0, c0, c1, c1}));
  EXPECT_THAT(row(adjacent.sin, 33), areNear({-s0, s0, -s1, s1}));
  EXPECT_THAT(row(half.cos, 34), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(row(half.sin, 34), ElementsAre(0, 0, 0, 0));
}

TEST(RopeTable, EachPairTakesItsAxis) {
  std::vector<int64_t> positions = {3, 4, 50, 60, 700, 800};
  RopeConfig config = decades({{"mrope_section", "1,1,2"}});
  Tensor table =
      valueOf(buildRopeTable(config, F64, RopePositions::listed(positions, 3)));
  EXPECT_THAT((std::vector{table.get(8), table.get(9), table.get(10)}),
              areNear({std::cos(4.0), std::cos(6.0), std::cos(8.0)}));
  EXPECT_THAT(buildRopeTable(config, F64, RopePositions::listed(positions, 2)),
              FailsWith("2 axes"));
}

TEST(RopeTable, RefusesAHugeTable) {
  EXPECT_THAT(buildRopeTable({}, F32, RopePositions::first(INT64_MAX)),
              FailsWith("2097152 fit"));
}
