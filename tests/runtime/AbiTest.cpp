#include "runtime/Abi.h"

#include <gmock/gmock.h>

using namespace lanewise;
using namespace lanewise::simt;

namespace {

const Signature unary = {
    .name = "k",
    .views = {{.name = "x"}, {.name = "rows", .role = Role::Output}},
    .scalars = {{.name = "p"}, {.name = "seed", .type = ElementType::I64}}};
const Schedule schedule = {
    .blockThreads = 256, .vectorColumns = 8, .hasTail = true};

NamedValues launchOf(uint64_t rows, uint64_t width, uint64_t stride) {
  NamedValues values = {{"rows", rows},
                        {"width", width},
                        {"row_stride_x", stride},
                        {"row_stride_rows", width}};
  makeAbi(unary, schedule).launch->evaluate(values);
  return values;
}

TEST(SimtAbi, ArgumentsAreNaturallyAlignedAndNamedApart) {
  KernelAbi abi = makeAbi(unary, schedule);
  std::string layout;
  for (const Argument &argument : abi.arguments)
    layout += argument.name + "@" + std::to_string(argument.offset) + " ";
  EXPECT_EQ(layout, "data_x@0 row_stride_x@8 data_rows@16 row_stride_rows@24 "
                    "rows@32 width@40 scalar_p@48 scalar_seed@56 slots_log2@64 "
                    "fold_slots@68 fold_rows@72 ");
  EXPECT_EQ(abi.argumentBytes, 76u);
}

TEST(SimtAbi, GridsCoverAnyShapeWithinTheLimits) {
  constexpr uint64_t one = 1;
  for (auto [rows, width] : {std::pair<uint64_t, uint64_t>(1, 1),
                             {65537, 14336},
                             {74900, 28672},
                             {one << 36, 1},
                             {one << 30, 4096},
                             {1, (one << 40) + 3},
                             {3, one << 35}}) {
    SCOPED_TRACE(std::to_string(rows) + " x " + std::to_string(width));
    NamedValues launch = launchOf(rows, width, width);
    EXPECT_LT(launch["grid_x"] * 256, one << 32);
    EXPECT_LE(std::max(launch["grid_y"], launch["grid_z"]), 65535u);
    // A fold steps by the whole grid, or not at all, and only one of them does.
    EXPECT_THAT(launch["fold_slots"], testing::AnyOf(0u, launch["grid_x"]));
    EXPECT_THAT(launch["fold_rows"], testing::AnyOf(0u, launch["grid_y"]));
    EXPECT_EQ((launch["fold_slots"] != 0) + (launch["fold_rows"] != 0),
              launch["grid_z"] > 1);
    uint64_t folds = launch["grid_z"] - 1, shift = launch["slots_log2"];
    uint64_t slots = (launch["grid_x"] + folds * launch["fold_slots"]) << shift;
    uint64_t covered =
        (launch["grid_y"] + folds * launch["fold_rows"]) * (256 >> shift);
    EXPECT_GE(slots, width / 8 + width % 8);
    EXPECT_GE(covered, rows);
    EXPECT_LE(covered, rows + rows / 1000 + 256);
  }
}

TEST(SimtAbi, NarrowRowsShareABlockUnlessTheyLieFarApart) {
  EXPECT_EQ(launchOf(1000, 16, 16)["slots_log2"], 1u);
  EXPECT_EQ(launchOf(1000, 16, 1 << 21)["slots_log2"], 8u);
  EXPECT_EQ(launchOf(1000, 16, -16)["slots_log2"], 8u);
}

TEST(SimtAbi, NoWorkGivesAnEmptyGrid) {
  EXPECT_EQ(launchOf(0, 16, 16)["grid_y"], 0u);
  EXPECT_EQ(launchOf(16, 0, 0)["grid_x"], 0u);
}

TEST(SimtAbi, FormulasPrintWithTheParenthesesThatTheyNeed) {
  using enum Formula::Op;
  Formula a(std::string("a"));
  Formula formula(Multiply, {{Add, {a, 1}}, {Min, {{ShiftLeft, {a, 2}}, 9}}});
  EXPECT_EQ(formula.print("f_", "v_"), "(v_a + 1) * f_min(v_a << 2, 9)");
  EXPECT_EQ(formula.evaluate({{"a", 2}}), 24u);
}

TEST(LaunchRule, MergesRowsThatHaveNoGaps) {
  Signature signature = {.name = "k",
                         .views = {{.name = "x", .role = Role::InPlace}},
                         .options = {.width = 7}};
  simt::LaunchRule rule = *simt::makeAbi(signature, {.blockThreads = 256,
                                                     .vectorColumns = 8,
                                                     .hasTail = true,
                                                     .mergesRows = true})
                               .launch;
  auto countThreads = [&](uint64_t stride) {
    simt::NamedValues values = {{"rows", 2048}, {"row_stride_x", stride}};
    auto [x, y, z] = rule.evaluate(values);
    return x * y * z * 256;
  };
  EXPECT_EQ(countThreads(7), 2048 * 7 / 8);
  EXPECT_EQ(countThreads(8), 2048 * 8);
}

} // namespace
