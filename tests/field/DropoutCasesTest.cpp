// Dropout's mask: the cases of public bug reports, its bits against plain
// Threefry and Philox, and its statistics.

#include "tests/TestKernels.h"
#include "verify/check/RandomBits.h"

#include <cmath>
#include <cstring>

using namespace lanewise;
using namespace lanewise::check;
using enum ElementType;
/// One byte for each element: 1 where it is kept.
using Mask = std::string;

static Mask maskOf(const Tensor &y) {
  Mask mask(y.size(), 0);
  for (size_t index = 0; index < mask.size(); ++index)
    mask[index] = static_cast<char>(y.getBits(index) != 0);
  return mask;
}

static Runner load(const std::string &words, std::string_view target) {
  return valueOf(Runner::load(valueOf(kernelFrom(words)), target));
}

static Tensor dropOnes(Runner &runner, Shape shape, const Settings &settings) {
  return valueOf(runner.run({{"x", filledTensor(BF16, std::move(shape), 1)}},
                            settings))
      .at("y");
}

static Mask referenceMask(Rng rng, const Signature &signature, int64_t rows,
                          int64_t width, const Settings &settings) {
  ScalarValues scalars = valueOf(bindScalars(signature, settings));
  double threshold = std::round(std::stod(settings.at("p")) * 65536);
  Mask mask(rows * width, 0);
  for (int64_t index = 0; index < rows * width; ++index)
    mask[index] = static_cast<char>(
        randomBits(rng, 0, scalars, index / width, index % width) >= threshold);
  return mask;
}

static double countAgreements(std::string_view a, std::string_view b) {
  size_t count = 0, size = std::min(a.size(), b.size());
  for (const char *x = a.data(), *y = b.data(); x != a.data() + size;)
    count += *x++ == *y++;
  return static_cast<double>(count);
}

// The known answers are Random123's, from its file kat_vectors.
TEST(RandomBits, GiveTheKnownAnswers) {
  constexpr uint32_t ones = 0xffffffff;
  Words4 pi = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
  EXPECT_EQ(threefry2x32({0, 0}, {0, 0}, 13), (Words2{0x9d1c5ec6, 0x8bd50731}));
  EXPECT_EQ(threefry2x32({ones, ones}, {ones, ones}, 13),
            (Words2{0xfd36d048, 0x2d17272c}));
  EXPECT_EQ(threefry2x32({pi[0], pi[1]}, {pi[2], pi[3]}, 13),
            (Words2{0xba3e4725, 0xf27d669e}));
  EXPECT_EQ(philox4x32({0, 0, 0, 0}, {0, 0}, 10),
            (Words4{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox4x32(pi, {0xa4093822, 0x299f31d0}, 10),
            (Words4{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

// Every target gives the same masks, so one target shows their statistics.
TEST(DropoutStatistics, RateAndIndependence) {
  constexpr int64_t side = 512, size = side * side;
  for (const char *rng : {"threefry", "philox"}) {
    Runner runner = load(std::string("dropout rng=") + rng, "cpu");
    for (double p : {0.001, 0.1, 0.5, 0.9}) {
      SCOPED_TRACE(testing::Message() << rng << ", p = " << p);
      auto draw = [&](const char *seed) {
        return maskOf(dropOnes(runner, {side, side},
                               {{"p", std::to_string(p)}, {"seed", seed}}));
      };
      Mask mask = draw("1");
      double sigma = std::sqrt(size * p * (1 - p));
      EXPECT_NEAR(countAgreements(mask, Mask(size, 0)), size * p, 5 * sigma);
      // An element is in two pairs, so their variance is at most 4 sigma^2.
      double agree = p * p + (1 - p) * (1 - p);
      for (int64_t lag : {1l, 2l, 16l, 17l, 32l, side, side + 1, 32 * side})
        EXPECT_NEAR(countAgreements(mask, mask.substr(lag)),
                    (size - lag) * agree, 5 * 2 * sigma)
            << "lag " << lag;
      for (const char *seed : {"2", "4294967297"})
        EXPECT_NEAR(countAgreements(mask, draw(seed)), size * agree,
                    5 * 2 * sigma);
    }
  }
}

using DropoutCase = OnEachTarget;
LW_ON_EACH_TARGET(DropoutCase);

TEST_P(DropoutCase, MaskIsTheReferenceMask) {
  for (Rng rng : {Rng::Threefry, Rng::Philox}) {
    if (rng == Rng::Philox && isSfpu(target()))
      continue;
    Runner runner = load("dropout rng=" + nameOf(rng), target());
    for (const char *offset : {"0", "4294967290", "18446744073709551610"}) {
      Settings settings = {{"p", "0.3"},
                           {"seed", "18364758544493064720"},
                           {"offset", offset},
                           {"column_offset", "4064"}};
      EXPECT_TRUE(maskOf(dropOnes(runner, {45, 203}, settings)) ==
                  referenceMask(rng, runner.signature(), 45, 203, settings))
          << nameOf(rng) << " from row " << offset;
    }
  }
}

TEST_P(DropoutCase, P0) {
  int64_t rows = wantsLargeTests() ? 1 << 16 : 1 << 9, width = 1 << 10;
  Runner runner = load("dropout", target());
  ScalarValues scalars = valueOf(bindScalars(runner.signature(), {}));
  // Every normal bf16, over and over.
  Tensor x(BF16, {rows, width});
  std::span<std::byte> bytes = x.bytes();
  bool drawsLeast = false, drawsMost = false;
  for (int64_t index = 0; index < width << 9; ++index) {
    x.setBits(index, (0x80 + index / 2 % 0x7f00) | (index % 2) << 15);
    uint32_t bits =
        randomBits(Rng::Threefry, 0, scalars, index / width, index % width);
    drawsLeast |= bits == 0;
    drawsMost |= bits == 0xffff;
  }
  for (size_t done = width << 10; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), done);
  ASSERT_TRUE(drawsLeast && drawsMost);
  Tensor y = valueOf(runner.run({{"x", x}}, {{"p", "0"}})).at("y");
  EXPECT_EQ(std::memcmp(y.bytes().data(), bytes.data(), bytes.size()), 0);
}

TEST_P(DropoutCase, P1) {
  Tensor ones = filledTensor(BF16, {64}, 1), zeros(BF16, {64});
  // The SFPU has no bool.
  bool hasMask = !isSfpu(target());
  TensorMap forward = runWords(hasMask ? "dropout mask=true" : "dropout",
                               target(), {{"x", ones}}, {{"p", "1"}});
  EXPECT_TRUE(forward.at("y") == zeros);
  EXPECT_TRUE(!hasMask || forward.at("mask") == Tensor(Bool, {64}));
  EXPECT_TRUE(
      runWords("dropout backward=true", target(), {{"dy", ones}}, {{"p", "1"}})
          .at("dx") == zeros);
}

TEST_P(DropoutCase, Infinity) {
  Runner runner = load("dropout", target());
  Mask kept = maskOf(dropOnes(runner, {1000}, {{"p", "0.5"}}));
  Tensor y = valueOf(runner.run({{"x", filledTensor(BF16, {1000}, HUGE_VAL)}},
                                {{"p", "0.5"}}))
                 .at("y");
  for (size_t index = 0; index < y.size(); ++index)
    ASSERT_EQ(y.getBits(index), kept[index] ? 0x7f80 : 0) << index;
}

TEST_P(DropoutCase, GeometryAndShards) {
  Runner runner = load("dropout", target());
  Settings settings = {{"p", "0.5"}, {"seed", "0"}};
  Tensor y = dropOnes(runner, {1000, 1000}, settings);
  Mask whole = maskOf(y);
  static const Mask reference =
      referenceMask(Rng::Threefry, runner.signature(), 1000, 1000, settings);
  ASSERT_TRUE(whole == reference);
  EXPECT_NEAR(countAgreements(whole, Mask(y.size(), 1)), 500000, 2500);
  EXPECT_EQ(y.get(whole.find(1)), 2);

  // A block of the tensor, as another core or device would make it.
  auto block = [&](int64_t row, int64_t column, int64_t rows, int64_t width) {
    settings["offset"] = std::to_string(row);
    settings["column_offset"] = std::to_string(column);
    Mask part = maskOf(dropOnes(runner, {rows, width}, settings));
    for (int64_t at = 0; at < rows; ++at)
      EXPECT_TRUE(part.substr(at * width, width) ==
                  whole.substr((row + at) * 1000 + column, width));
    return part;
  };
  block(333, 96, 67, 904);
  block(999, 992, 1, 8);
  Mask group0 = block(0, 0, 64, 64), group1 = block(64, 0, 64, 64);
  EXPECT_TRUE(block(0, 0, 64, 64) == group0);
  EXPECT_TRUE(block(0, 0, 128, 64) == group0 + group1);
  EXPECT_NEAR(countAgreements(group0, group1), 2048, 160);
}

TEST_P(DropoutCase, Correlation) {
  Runner runner = load("dropout", target());
  std::vector<Mask> tiles;
  tiles.reserve(64);
  double across = 0, down = 0;
  for (int tile = 0; tile < 64; ++tile) {
    Mask mask =
        maskOf(dropOnes(runner, {32, 32},
                        {{"p", "0.5"},
                         {"seed", "7"},
                         {"offset", std::to_string(tile / 8 * 32)},
                         {"column_offset", std::to_string(tile % 8 * 32)}}));
    for (const Mask &other : tiles)
      ASSERT_NEAR(countAgreements(mask, other), 512, 96);
    across += countAgreements(mask, mask.substr(1)) / 1023;
    down += countAgreements(mask, mask.substr(32)) / 992;
    tiles.push_back(mask);
  }
  EXPECT_NEAR(across / 64, 0.5, 0.01);
  EXPECT_NEAR(down / 64, 0.5, 0.01);
}
