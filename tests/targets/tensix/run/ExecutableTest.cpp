// Packing, uniforms and the rules for generated words, on programs written by
// hand, so that the code generator plays no part.

#include "targets/tensix/run/Executable.h"
#include "lanewise/support/Tensor.h"
#include "targets/tensix/run/Calls.h"

#include "tests/NamedLaunch.h"
#include "tests/StatusMatchers.h"

namespace lanewise::tensix {
namespace {

using enum ElementType;
using enum Opcode;

constexpr float kUntouched = -7;

/// Adds tile 1 to tile 0. Each view's first part lies in the tile of its place.
TileProgram adder(DstMode mode = DstMode::FP32) {
  Sequence body = {
      Step{{.opcode = SFPLOAD, .vd = 0, .addrMode = 3}},
      Step{{.opcode = SFPLOAD, .vd = 1, .imm = kTileAddresses, .addrMode = 3}},
      Step{{.opcode = SFPADD, .vd = 0, .va = lreg::kOne, .vb = 0, .vc = 1}},
      Step{{.opcode = SFPNOP}},
      Step{{.opcode = SFPSTORE, .vd = 0, .addrMode = 3}},
      Step{stepCounter(kVectorAddresses)}};
  return {.layout = {.mode = mode,
                     .inputs = {{.view = 0}, {.view = 1, .column = kTileSide}},
                     .outputs = {{.view = 2}},
                     .dataTiles = 2},
          .init = {Step{{.opcode = SFPCONFIG,
                         .vd = lreg::kMinusOne,
                         .mod = mod::kImmediate}},
                   Step{programAddressSlot(Chip::Wormhole, 7, {})}},
          .call = {Loop{32, body}}};
}

Sequence &bodyOf(TileProgram &program) {
  return std::get<Loop>(program.call.front()).body;
}

/// Element n holds n * step.
std::vector<float> ramp(size_t size, float step) {
  std::vector<float> values(size);
  for (size_t index = 0; index < size; ++index)
    values[index] = index * step;
  return values;
}

using IndexOf = std::function<int(int row, int column)>;

/// Runs y = a + b, where `b` is the view under test and `indexOf` finds its
/// element. Rows are padded, and no size is a multiple of 32.
void expectReads(View b, unsigned part, const IndexOf &indexOf) {
  constexpr int kRows = 35, kWidth = 45, kStride = 100;
  b.name = "b";
  b.type = F32;
  TileProgram program = adder();
  program.layout.inputs[1].part = part;
  std::vector<float> a = ramp(size_t{kRows} * kStride, 4096), y(a.size());
  std::vector<float> values = ramp(a.size(), 1), expected(a.size(), kUntouched);
  y = expected;
  for (int row = 0; row < kRows; ++row)
    for (int at = row * kStride, column = 0; column < kWidth; ++column, ++at)
      expected[at] = a[at] + indexOf(row, column);

  Signature signature{"add", {{"a", F32}, b, {"y", F32, Role::Output}}};
  NamedLaunch launch{kRows,
                     kWidth,
                     {{"a", {a.data(), kStride}},
                      {"b", {values.data(), kStride}},
                      {"y", {y.data(), kStride}}}};
  ASSERT_THAT(
      createTileExecutable({program}, signature)->run(launch.of(signature)),
      IsOk());
  EXPECT_EQ(y, expected);
}

TEST(TensixPacking, ReadsEachAccess) {
  expectReads({}, 0, [](int r, int c) { return 100 * r + c; });
  expectReads({.access = Access::Halves}, 1,
              [](int r, int c) { return 100 * r + 45 + c; });
  expectReads({.access = Access::Adjacent}, 1,
              [](int r, int c) { return 100 * r + 2 * c + 1; });
}

TEST(TensixPacking, RepeatsBroadcastViews) {
  expectReads({.access = Access::Halves, .indexing = Indexing::Column}, 1,
              [](int, int c) { return 45 + c; });
  expectReads({.indexing = Indexing::Row}, 0,
              [](int r, int) { return 100 * r; });
  expectReads({.indexing = Indexing::Single}, 0, [](int, int) { return 0; });
  expectReads({.rowMap = {{10, 4}, {1, 2}}}, 0,
              [](int r, int c) { return 100 * (r / 10 * 2 + r % 2) + c; });
}

TEST(TensixPacking, HoldsBf16AndBoolInBothModes) {
  Signature signature{"add",
                      {{"a", BF16}, {"b", Bool}, {"y", BF16, Role::Output}}};
  for (DstMode mode : {DstMode::BF16, DstMode::FP32}) {
    Tensor a(BF16, {3}, {0.5, -3, 64}), b(Bool, {3}, {1, 0, 1}), y(BF16, {3});
    NamedLaunch launch{1,
                       3,
                       {{"a", {a.bytes().data()}},
                        {"b", {b.bytes().data()}},
                        {"y", {y.bytes().data()}}}};
    ASSERT_THAT(createTileExecutable({adder(mode)}, signature)
                    ->run(launch.of(signature)),
                IsOk());
    EXPECT_EQ(y, Tensor(BF16, {3}, {1.5, -3, 65}));
  }
}

TEST(TensixPacking, TakesHeadsAndTableRowsAndSkipsPadding) {
  // Channels 34 and 35 of each head, less their own axis's row of the table.
  Signature signature{
      "shift",
      {{.name = "x",
        .type = F32,
        .role = Role::InPlace,
        .heads = {{"q", 37, 34}}},
       {.name = "t", .type = F32, .indexing = Indexing::Table, .axes = {0, 1}},
       {.name = "at", .type = I32, .indexing = Indexing::Position}}};
  TileProgram program = adder();
  Placement head{.view = 0, .column = 2, .natural = true};
  program.layout.columns = 2;
  program.layout.inputs = {head, {.view = 1, .column = 34, .negated = true}};
  program.layout.outputs = {head};

  constexpr int kHeadStride = 40, kRowStride = 2 * kHeadStride;
  std::vector<float> q = ramp(size_t{4} * kRowStride, 64), table = ramp(6, 1);
  std::vector<int32_t> positions = {2, -1, 0, 1, /*axis 1:*/ 1, 0, 3, 2};
  std::vector<float> expected = q;
  for (int start : {0, kHeadStride}) {
    expected[start + 34] -= 4;
    expected[start + 35] -= 3;
    expected[2 * kRowStride + start + 34] = NAN;
    expected[2 * kRowStride + start + 35] = NAN;
    expected[3 * kRowStride + start + 34] -= 2;
    expected[3 * kRowStride + start + 35] -= 5;
  }
  NamedLaunch launch{
      4,
      2,
      {{"q", {q.data(), kRowStride, 2, kHeadStride}},
       {"t", {.data = table.data(), .rowStride = 2, .tableRows = 3}},
       {"at", {positions.data(), 4}}}};
  ASSERT_THAT(
      createTileExecutable({program}, signature)->run(launch.of(signature)),
      IsOk());
  EXPECT_THAT(q, testing::Pointwise(testing::NanSensitiveFloatEq(), expected));
}

TEST(TensixPacking, GivesEachCallItsOrigin) {
  // Stores the low word of `offset`, plus `column_offset`.
  TileProgram program = adder();
  program.layout.inputs.clear();
  program.layout.outputs = {{.view = 0}};
  program.uniforms = {{.kind = Uniform::Scalar, .scalar = "offset"},
                      {.kind = Uniform::Scalar, .scalar = "column_offset"},
                      {.kind = Uniform::Add, .operands = {0, 1}}};
  bodyOf(program) = {
      Step{{.opcode = SFPLOADI, .mod = mod::kLoadUnsigned}, 2},
      Step{{.opcode = SFPSTORE, .mod = mod::kFormatBits32, .addrMode = 3}},
      Step{stepCounter(kVectorAddresses)}};
  Signature signature{"origin",
                      {{"y", I32, Role::Output}},
                      {{"seed", I64}, {"offset", I64}, {"column_offset", I32}}};
  constexpr int kRows = 33, kWidth = 70;
  std::vector<int32_t> y(size_t{kRows} * kWidth);
  NamedLaunch launch{kRows,
                     kWidth,
                     {{"y", {y.data(), kWidth}}},
                     {{"seed", 0}, {"offset", 5}, {"column_offset", 1024}}};
  ASSERT_THAT(
      createTileExecutable({program}, signature)->run(launch.of(signature)),
      IsOk());
  for (int at = 0; at < kRows * kWidth; ++at)
    ASSERT_EQ(y[at], 1029 + at / kWidth / 32 * 32 + at % kWidth / 32 * 32);
}

TEST(TensixTrace, RefusesWordsThatBreakARule) {
  auto replacing = [](size_t position, Instruction instruction) {
    TileProgram program = adder();
    bodyOf(program)[position] = Step{instruction};
    return measureCall(program);
  };
  EXPECT_EQ(valueOf(measureCall(adder())).cycles, 6 * 32);
  EXPECT_THAT(replacing(3, {.opcode = SFPMOV, .vd = 1}), FailsWith("SFPNOP"));
  EXPECT_THAT(replacing(3, {.opcode = SFPMOV, .vd = 20}), FailsWith("vd=20"));
  EXPECT_THAT(replacing(5, {.opcode = SFPNOP}), FailsWith("too soon"));
  EXPECT_THAT(replacing(3, {.opcode = SFPSETCC, .vc = lreg::kOne}),
              FailsWith("lane flags"));
  EXPECT_THAT(
      replacing(5, {.opcode = INCRWC, .mod = mod::kFromSavedCounter, .imm = 2}),
      FailsWith("saved Dst counter"));
}

} // namespace
} // namespace lanewise::tensix
