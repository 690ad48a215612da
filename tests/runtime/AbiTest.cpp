#include "runtime/Abi.h"

#include "tests/NamedLaunch.h"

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

using NamedValues = std::map<std::string, uint64_t>;

/// The launch rule's definitions.
NamedValues define(const KernelAbi &abi, std::vector<uint64_t> values) {
  NamedValues named;
  for (const Definition &definition : abi.launch->definitions)
    values.push_back(named[definition.name] =
                         definition.value.evaluate(values));
  return named;
}

NamedValues define(const Signature &signature, const Schedule &schedule,
                   const NamedLaunch &launch) {
  return define(makeAbi(signature, schedule), launch.of(signature).arguments);
}

NamedValues launchOf(int64_t rows, int64_t width, int64_t stride) {
  return define(unary, schedule,
                {rows,
                 width,
                 {{"x", {nullptr, stride}}, {"rows", {nullptr, width}}},
                 {{"p", 0}, {"seed", 0}}});
}

TEST(SimtAbi, ArgumentsAreNaturallyAlignedAndNamedApart) {
  KernelAbi abi = makeAbi(unary, schedule);
  std::string layout;
  for (const Argument &argument : abi.arguments)
    layout += argument.name + "@" + std::to_string(argument.offset) + " ";
  EXPECT_EQ(layout, "data_x@0 row_stride_x@8 data_rows@16 row_stride_rows@24 "
                    "rows@32 width@40 scalar_p@48 scalar_seed@56 width_log2@64 "
                    "fold_x@68 fold_y@72 ");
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
    EXPECT_THAT(launch["fold_x"], testing::AnyOf(0u, launch["grid_x"]));
    EXPECT_THAT(launch["fold_y"], testing::AnyOf(0u, launch["grid_y"]));
    EXPECT_EQ((launch["fold_x"] != 0) + (launch["fold_y"] != 0),
              launch["grid_z"] > 1);
    uint64_t folds = launch["grid_z"] - 1, shift = launch["width_log2"];
    uint64_t threads = (launch["grid_x"] + folds * launch["fold_x"]) << shift;
    uint64_t covered =
        (launch["grid_y"] + folds * launch["fold_y"]) * (256 >> shift);
    EXPECT_GE(threads * 8, width);
    EXPECT_GE(covered, rows);
    EXPECT_LE(covered, rows + rows / 1000 + 256);
  }
}

TEST(SimtAbi, NarrowRowsShareABlockUnlessTheyLieFarApart) {
  EXPECT_EQ(launchOf(1000, 16, 16)["width_log2"], 1u);
  EXPECT_EQ(launchOf(1000, 16, 1 << 21)["width_log2"], 8u);
  EXPECT_EQ(launchOf(1000, 16, -16)["width_log2"], 8u);
}

TEST(SimtAbi, ATransposedInputGetsTallBlocks) {
  KernelAbi abi = makeAbi({.name = "k",
                           .views = {{.name = "x", .strided = true},
                                     {.name = "y", .role = Role::Output}}},
                          schedule);
  auto widthLog2 = [&](uint64_t rows, uint64_t rowStride, uint64_t inner) {
    NamedValues named = {{"rows", rows},
                         {"width", 4096},
                         {"row_stride_x", rowStride},
                         {"inner_stride_x", inner}};
    std::vector<uint64_t> values(abi.layout.parameters.size());
    for (size_t index = 0; index < values.size(); ++index)
      values[index] = named[abi.layout.parameters[index].name];
    return define(abi, values).at("width_log2");
  };
  EXPECT_EQ(widthLog2(1000, 1, 1000), 2u);
  EXPECT_EQ(widthLog2(4, 1, 4), 6u);
  EXPECT_EQ(widthLog2(1000, 8192, 2), 8u);
  EXPECT_EQ(widthLog2(1000, 1, 0), 8u);
}

TEST(SimtAbi, NoWorkGivesAnEmptyGrid) {
  EXPECT_EQ(launchOf(0, 16, 16)["grid_y"], 0u);
  EXPECT_EQ(launchOf(16, 0, 0)["grid_x"], 0u);
}

TEST(SimtAbi, FormulasPrintWithTheParenthesesThatTheyNeed) {
  using enum Formula::Op;
  Formula a = Formula::variable("a", 0);
  Formula formula(Multiply, {{Add, {a, 1}}, {Min, {{ShiftLeft, {a, 2}}, 9}}});
  EXPECT_EQ(formula.print("f_", "v_"), "(v_a + 1) * f_min(v_a << 2, 9)");
  EXPECT_EQ(formula.evaluate(std::vector<uint64_t>{2}), 24u);
}

TEST(LaunchRule, MergesRowsThatHaveNoGaps) {
  Signature signature = {.name = "k",
                         .views = {{.name = "x", .role = Role::InPlace}},
                         .options = {.width = 7}};
  Schedule merging = schedule;
  merging.mergesRows = true;
  auto countThreads = [&](int64_t stride) {
    NamedValues grid =
        define(signature, merging, {2048, 7, {{"x", {nullptr, stride}}}});
    return grid["grid_x"] * grid["grid_y"] * grid["grid_z"] * 256;
  };
  EXPECT_EQ(countThreads(7), 2048 * 7 / 8);
  EXPECT_EQ(countThreads(8), 2048);
}

} // namespace
