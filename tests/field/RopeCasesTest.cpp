// Cases reduced from public bug reports about RoPE. Every head holds
// x[i] = (i + 1) / 64, and the expected values were computed at 60 digits.

#include "lanewise/builders/rope/RopeTable.h"
#include "tests/TestKernels.h"

#include <cmath>
#include <cstring>

using namespace lanewise;
using enum ElementType;
using Channels = std::map<int64_t, double>;

static Tensor ramps(ElementType type, int64_t tokens, int64_t heads,
                    int64_t headDim) {
  Tensor head(type, {headDim}), all(type, {tokens, heads, headDim});
  for (int64_t channel = 0; channel < headDim; ++channel)
    head.set(channel, static_cast<double>(channel + 1) / 64);
  for (size_t at = 0; at < all.bytes().size(); at += head.bytes().size())
    std::memcpy(&all.bytes()[at], head.bytes().data(), head.bytes().size());
  return all;
}

static Tensor positionsOf(const std::vector<double> &values) {
  return {I64, {std::ssize(values)}, values};
}

/// Whether elements [begin, end) of two tensors have the same bits.
static bool isSameBetween(const Tensor &a, const Tensor &b, size_t begin,
                          size_t end) {
  size_t size = byteSize(a.type());
  return std::memcmp(&a.bytes()[begin * size], &b.bytes()[begin * size],
                     (end - begin) * size) == 0;
}

namespace {
class RopeCase : public OnEachTarget {
protected:
  /// Rotates one head of one token, in f32.
  Tensor rotate(const std::string &keys, int64_t headDim, Tensor positions) {
    return runWords("rope dtype=f32 head_dim=" + std::to_string(headDim) + " " +
                        keys,
                    target(),
                    {{"q", ramps(F32, 1, 1, headDim)},
                     {"positions", std::move(positions)}})
        .at("q");
  }

  /// The values have 7 digits, and no term of their sums is above 4.
  void expectChannels(const Tensor &y, const Channels &expected,
                      int64_t start = 0) const {
    for (auto [channel, value] : expected) {
      double tolerance = 4 * 0x1p-20;
      if (y.type() == BF16)
        tolerance = std::ldexp(1.0, std::ilogb(value) - 7);
      // The SFPU's table is bf16 too, and is off by up to 2^-9.
      if (y.type() == BF16 && isSfpu(target()))
        tolerance += 0x1p-9 * (1.0 + 33) / 64;
      EXPECT_NEAR(y.get(start + channel), value, tolerance)
          << "channel " << channel;
    }
  }
};
} // namespace

LW_ON_EACH_TARGET(RopeCase);

TEST_P(RopeCase, Bf16PositionAndGridLimit) {
  int64_t tokens = 65537;
  Tensor positions(I64, {tokens});
  for (int64_t token = 0; token < tokens; ++token)
    positions.setBits(token, token);
  Tensor y =
      runWords("rope head_dim=64", target(),
               {{"q", ramps(BF16, tokens, 1, 64)}, {"positions", positions}})
          .at("q");
  expectChannels(y, {{0, 0.5145949}, {32, -0.03612974}}, 256 * 64);
  expectChannels(y, {{0, 0.3084389}, {32, 0.4134957}}, 257 * 64);
  expectChannels(y, {{0, -0.3681249}, {32, -0.3613825}}, 65536 * 64);
}

// Llama 3.1 8B, against angles in double precision.
TEST_P(RopeCase, FarPosition) {
  expectChannels(rotate("theta=500000 scaling=llama3 factor=8 "
                        "original_max_position_embeddings=8192",
                        128, positionsOf({131071})),
                 {{0, 0.5714488},
                  {64, -0.8397526},
                  {1, -0.6197365},
                  {65, -0.8248514},
                  {32, 0.9699469},
                  {96, 1.273653}});
}

// Phi-2.
TEST_P(RopeCase, Partial) {
  Tensor y = rotate("rotary_dim=32", 80, positionsOf({700}));
  expectChannels(
      y, {{1, 0.2086654}, {17, -0.1911462}, {15, 0.1859864}, {31, 0.5271708}});
  EXPECT_TRUE(isSameBetween(y, ramps(F32, 1, 1, 80), 32, 80));
}

TEST_P(RopeCase, Width96) {
  Tensor table(F32, {8, 96});
  for (int row = 0; row < 8; ++row) {
    for (int pair = 0; pair < 48; ++pair) {
      double angle = row * std::pow(10000, -pair / 48.0);
      table.set(row * 96 + pair, std::cos(angle));
      table.set(row * 96 + 48 + pair, std::sin(angle));
    }
  }
  Tensor x = ramps(F32, 4, 1, 96);
  Tensor y = runWords("rope dtype=f32 head_dim=96", target(),
                      {{"q", x},
                       {"table", table},
                       {"positions", positionsOf({7, 8, -1, 0x1p40})}})
                 .at("q");
  expectChannels(
      y, {{0, -0.4912256}, {48, 0.5874718}, {47, 0.7487276}, {95, 1.500636}});
  // A negative position is padding, and the other two are past the table.
  EXPECT_TRUE(isSameBetween(y, x, 2 * 96, 3 * 96));
  for (int token : {1, 3})
    for (int channel = 0; channel < 96; ++channel)
      EXPECT_TRUE(std::isnan(y.get(token * 96 + channel))) << token;
}

TEST_P(RopeCase, Narrow) {
  Tensor y = rotate("rotary_dim=24", 96, positionsOf({5}));
  expectChannels(
      y, {{0, 0.1992137}, {12, 0.04263569}, {11, 0.1870959}, {23, 0.3752018}});
  EXPECT_TRUE(isSameBetween(y, ramps(F32, 1, 1, 96), 24, 96));
}

TEST_P(RopeCase, Odd) {
  EXPECT_THAT(kernelFrom("rope head_dim=33 rotary_dim=33"), FailsWith("33"));
  EXPECT_THAT(kernelFrom("rope head_dim=32 rotary_dim=34"), FailsWith("34"));
  Tensor y = rotate("rotary_dim=32", 33, positionsOf({700}));
  expectChannels(y, {{1, 0.2086654}, {17, -0.1911462}});
  EXPECT_EQ(y.get(32), 33.0 / 64);
}

// DeepSeek-V3. The ramp of k starts at its slice.
TEST_P(RopeCase, Slice) {
  Tensor q = ramps(F32, 2, 2, 192), k = filledTensor(F32, {2, 1, 576}, 9);
  for (int index = 0; index < 128; ++index)
    k.set(index / 64 * 576 + 512 + index % 64, (index % 64 + 1) / 64.0);
  TensorMap y = runWords(
      "rope dtype=f32 pairing=adjacent head_dim=192 rotary_dim=64 "
      "rotary_offset=128 k_head_dim=576 k_rotary_offset=512 scaling=yarn "
      "factor=40 original_max_position_embeddings=4096 mscale=1 "
      "mscale_all_dim=1",
      target(), {{"q", q}, {"k", k}, {"positions", positionsOf({0, 5000})}});
  for (int64_t start : {2 * 192, 3 * 192}) {
    expectChannels(
        y.at("q"),
        {{128, 2.31856}, {129, -1.6772}, {168, 0.1078775}, {169, -3.743919}},
        start);
    EXPECT_TRUE(isSameBetween(y.at("q"), q, start, start + 128));
  }
  expectChannels(y.at("k"), {{40, 0.03475315}, {41, -0.9164369}}, 576 + 512);
  EXPECT_TRUE(isSameBetween(y.at("q"), q, 0, 2 * 192));
  EXPECT_TRUE(isSameBetween(y.at("k"), k, 0, 576 + 512));
}

// Qwen3-VL 4B.
TEST_P(RopeCase, MropeAxes) {
  expectChannels(
      rotate("theta=5000000 mrope_section=24,20,20 mrope_interleaved=true", 128,
             Tensor(I64, {3, 1}, {3, 50, 700})),
      {{0, -0.1587936},
       {64, -1.003256},
       {1, -1.031684},
       {65, 0.008978881},
       {2, 1.013668},
       {66, 0.2657479},
       {61, 0.9687476},
       {125, 1.968751}});
}

// Each token's row holds 4 heads of q, 2 of k and 2 of v.
TEST_P(RopeCase, InsidePackedQkv) {
  Runner runner = valueOf(Runner::load(
      valueOf(kernelFrom("rope head_dim=64 table_dtype=bf16")), target()));
  int64_t tokens = 3, row = 8 * 64;
  Tensor packed = ramps(BF16, tokens, 8, 64), before = packed;
  Tensor positions = positionsOf({256, 0, 257});
  Tensor table =
      valueOf(buildRopeTable(valueOf(ropeConfigOf({{"head_dim", "64"}})), BF16,
                             RopePositions::first(258)));
  NamedLaunch launch = {tokens, 32};
  launch.buffers = {
      {"q", {packed.bytes().data(), row, 4, 64}},
      {"k", {&packed.bytes()[4 * 64 * byteSize(BF16)], row, 2, 64}},
      {"table",
       {.data = table.bytes().data(), .rowStride = 64, .tableRows = 258}},
      {"positions", {positions.bytes().data(), tokens}}};
  ASSERT_THAT(runner.executable()->run(launch.of(runner.signature())), IsOk());

  for (int64_t head = 0; head < 6; ++head) {
    EXPECT_NEAR(packed.get(head * 64), 0.5145949, 0x1p-8);
    EXPECT_NEAR(packed.get(2 * row + head * 64 + 32), 0.4134957, 0x1p-8);
  }
  // v of the first token, all of the second, and v of the third.
  EXPECT_TRUE(isSameBetween(packed, before, 6 * 64, 2 * row));
  EXPECT_TRUE(isSameBetween(packed, before, 2 * row + 6 * 64, 3 * row));
}
