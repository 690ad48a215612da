// Stored bits and random bits, on every SIMT target.

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Tensor.h"
#include "tests/TestKernels.h"

#include <bit>
#include <cmath>

using namespace lanewise;

namespace {

class Loaded {
public:
  Loaded(const std::string &ir, const char *target)
      : kernel(valueOf(Kernel::parse(ir))),
        code(valueOf(valueOf(compile(kernel, target)).load())) {}

  Status run(const NamedLaunch &launch) const {
    return code->run(launch.of(kernel.signature()));
  }

private:
  Kernel kernel;
  std::unique_ptr<Executable> code;
};

/// Ties, their neighbours and NaNs of every format lie among these. The odd
/// count leaves a tail.
Tensor hardFloats() {
  std::vector<uint32_t> patterns = {0x7f800001, 0xffffffff, 0x7fff8000};
  for (uint32_t high = 0; high < 0x10000; ++high)
    if (high % 8 <= 1 || high % 8 == 7)
      for (uint32_t low : {0, 1, 0x1000, 0x3000, 0x8000, 0x8001, 0xffff})
        patterns.push_back(high << 16 | low);
  Tensor floats(ElementType::F32, {std::ssize(patterns)});
  for (size_t index = 0; index < patterns.size(); ++index)
    floats.setBits(index, patterns[patterns.size() - 1 - index]);
  return floats;
}

TEST(SimtLoads, GiveEveryFp8Exactly) {
  using enum ElementType;
  for (ElementType type : {F8E4M3FN, F8E4M3FNUZ, F8E5M2}) {
    // The odd count leaves a tail.
    Tensor x(type, {256 + 3}), y(F32, x.shape());
    for (size_t index = 0; index < x.size(); ++index)
      x.setBits(index, index % 256);
    for (const char *target : {"gfx942", "sm_90", "cpu"}) {
      SCOPED_TRACE(std::string(nameOf(type)) + " on " + target);
      NamedLaunch launch = {.rows = 1, .width = x.shape().back()};
      launch.buffers = {{"x", bufferOf(x)}, {"y", bufferOf(y)}};
      ASSERT_THAT(
          Loaded("lw.kernel @k(input \"x\" : " + std::string(nameOf(type)) +
                     R"(, output "y" : f32) {
                             %x = lw.load "x" : f32
                             lw.store %x, "y" : f32
                           })",
                 target)
              .run(launch),
          IsOk());
      for (size_t index = 0; index < x.size(); ++index)
        EXPECT_THAT(y.get(index), testing::NanSensitiveDoubleEq(x.get(index)));
    }
  }
}

/// Rounding by addition would carry out of these NaNs.
TEST(SimtLoads, KeepAnyNaNOfATable) {
  using enum ElementType;
  Tensor table = filledTensor(F32, {1, 16}, 0.5);
  table.setBits(1, 0x7fffffff);
  table.setBits(8 + 6, 0xffff8000);
  for (const char *target : {"gfx942", "gfx950", "gfx1100", "sm_90", "cpu"}) {
    Tensor q = runWords("rope head_dim=16", target,
                        {{"q", filledTensor(BF16, {1, 3, 16}, 1)},
                         {"table", table},
                         {"positions", Tensor(I64, {1})}})
                   .at("q");
    for (size_t index = 0; index < q.size(); ++index)
      EXPECT_EQ(std::isnan(q.get(index)), index % 8 == 1 || index % 8 == 6)
          << index << " on " << target;
  }
}

class SimtStores : public testing::TestWithParam<ElementType> {};

TEST_P(SimtStores, RoundToNearestEvenAndKeepNaN) {
  using enum ElementType;
  ElementType type = GetParam();
  double largest = type == F8E4M3FN     ? 448
                   : type == F8E4M3FNUZ ? 240
                   : type == F8E5M2     ? 57344
                                        : INFINITY;
  Tensor x = hardFloats(), expected(type, x.shape());
  for (size_t index = 0; index < x.size(); ++index)
    expected.set(index, std::clamp(x.get(index), -largest, largest));

  for (const char *target : {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201",
                             "sm_80", "sm_90", "cpu"}) {
    Loaded copy(R"(lw.kernel @k(input "x" : f32, output "y" : )" +
                    std::string(nameOf(type)) + R"() {
                          %0 = lw.load "x" : f32
                          lw.store %0, "y" : f32
                        })",
                target);
    Tensor y(type, x.shape());
    NamedLaunch launch = {
        1, x.shape()[0], {{"x", bufferOf(x)}, {"y", bufferOf(y)}}};
    // So that NVIDIA's vectors are aligned.
    launch.buffers["x"].rowStride = launch.buffers["y"].rowStride = 0;
    ASSERT_THAT(copy.run(launch), IsOk());
    for (size_t index = 0; index < x.size(); ++index)
      if (y.getBits(index) != expected.getBits(index)) {
        ASSERT_TRUE(std::isnan(x.get(index)) && std::isnan(y.get(index)))
            << target << std::hex << ": " << x.getBits(index) << " gave "
            << y.getBits(index) << ", not " << expected.getBits(index);
      }
  }
}

INSTANTIATE_TEST_SUITE_P(
    , SimtStores,
    testing::Values(ElementType::BF16, ElementType::F16, ElementType::F8E4M3FN,
                    ElementType::F8E4M3FNUZ, ElementType::F8E5M2),
    [](const auto &test) { return std::string(nameOf(test.param)); });

constexpr uint32_t golden = 0x9E3779B9;

std::array<uint32_t, 2> threefry(uint32_t a, uint32_t b, uint32_t key0,
                                 uint32_t key1) {
  const uint32_t keys[] = {key0, key1, 0x1BD11BDA ^ key0 ^ key1};
  a += key0;
  b += key1;
  uint32_t rounds = 0;
  for (int rotation : {13, 15, 26, 6, 17, 29, 16, 24, 13, 15, 26, 6, 17}) {
    a += b;
    b = std::rotl(b, rotation) ^ a;
    if (++rounds % 4 == 0) {
      a += keys[rounds / 4 % 3];
      b += keys[(rounds / 4 + 1) % 3] + rounds / 4;
    }
  }
  return {a, b};
}

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> x, uint64_t seed) {
  uint32_t key0 = seed, key1 = seed >> 32;
  for (int round = 0; round < 10; ++round, key0 += golden, key1 += 0xBB67AE85) {
    uint64_t p = uint64_t{0xD2511F53} * x[0], q = uint64_t{0xCD9E8D57} * x[2];
    x = {uint32_t(q >> 32) ^ x[1] ^ key0, uint32_t(q),
         uint32_t(p >> 32) ^ x[3] ^ key1, uint32_t(p)};
  }
  return x;
}

TEST(SimtRandom, ReferencesGiveRandom123sKnownAnswers) {
  EXPECT_THAT(threefry(0, 0, 0, 0),
              testing::ElementsAre(0x9d1c5ec6, 0x8bd50731));
  EXPECT_THAT(philox({}, 0), testing::ElementsAre(0x6627e8d5, 0xe169c58d,
                                                  0xbc57ac4c, 0x9b00dbd8));
}

/// With a bf16 view a vector has 8 columns, and with only 32-bit views 4.
TEST(SimtRandom, BitsDependOnRowAndColumnAlone) {
  constexpr uint64_t seed = 0x0123456789abcdef, offset = 0xffffffff;
  constexpr uint32_t columnOffset = 96;
  for (const char *target : {"gfx942", "sm_90", "cpu"})
    for (ElementType type : {ElementType::BF16, ElementType::F32}) {
      Loaded draw(R"(lw.kernel @k(output "t" : i32, output "p" : i32,
                             output "z" : )" +
                      std::string(nameOf(type)) + R"() {
                           %0 = lw.random threefry stream 3
                           %1 = lw.random philox stream 5
                           %2 = arith.constant 0.0 : f32
                           lw.store %0, "t" : i32
                           lw.store %1, "p" : i32
                           lw.store %2, "z" : f32
                         })",
                  target);
      for (auto [width, stride] : {std::pair(5, 5),
                                   {8, 8},
                                   {24, 24},
                                   {45, 48},
                                   {63, 63},
                                   {4152, 4152}}) {
        Tensor t(ElementType::I32, {3, stride}), p = t, z(type, t.shape());
        ASSERT_THAT(
            draw.run(
                {3,
                 width,
                 {{"t", bufferOf(t)}, {"p", bufferOf(p)}, {"z", bufferOf(z)}},
                 {{"seed", seed},
                  {"offset", offset},
                  {"column_offset", columnOffset}}}),
            IsOk());
        for (int index = 0; index < 3 * width; ++index) {
          uint64_t r = index / width + offset;
          uint32_t c = index % width + columnOffset, high = r >> 32;
          uint32_t first =
              threefry(r, c / 32 * 8 + c % 16 / 2 + high * golden,
                       uint32_t(seed), (seed >> 32) + 3 * golden)[c / 16 % 2];
          uint32_t second =
              philox({c / 8, 5, uint32_t(r), high}, seed)[c / 2 % 4];
          int at = index / width * stride + index % width;
          ASSERT_EQ(std::pair(t.getBits(at), p.getBits(at)),
                    std::pair(uint64_t{uint16_t(first >> c % 2 * 16)},
                              uint64_t{uint16_t(second >> c % 2 * 16)}))
              << target << ", width " << width << ", element " << index;
        }
      }
    }
}

TEST(SimtValues, BooleansAndTruncation) {
  for (const char *target : {"gfx950", "gfx1201", "sm_80", "cpu"}) {
    Loaded kernel(R"(lw.kernel @k(in_place "m" : bool, input "x" : f32,
                                       output "y" : bf16 adjacent) {
                           %true = arith.constant true
                           %m = lw.load "m" : i1
                           %x = lw.load "x" : f32
                           %flipped = arith.xori %m, %true : i1
                           lw.store %flipped, "m" : i1
                           lw.store %x, "y" truncate : f32
                           lw.store %x, "y"[1] : f32
                         })",
                  target);
    Tensor m(ElementType::Bool, {16}), x(ElementType::F32, {16});
    Tensor y(ElementType::BF16, {32});
    for (int index = 0; index < 16; ++index) {
      m.set(index, index % 3 == 0);
      x.setBits(index, (0x3f80 + index) << 16 | 0xc000);
    }
    ASSERT_THAT(
        kernel.run(
            {1,
             11,
             {{"m", bufferOf(m)}, {"x", bufferOf(x)}, {"y", bufferOf(y)}}}),
        IsOk());
    for (unsigned index = 0; index < 11; ++index) {
      EXPECT_EQ(m.getBits(index), index % 3 != 0) << target;
      EXPECT_EQ(y.getBits(2 * index), 0x3f80 + index) << target;
      EXPECT_EQ(y.getBits(2 * index + 1), 0x3f81 + index) << target;
    }
  }
}

} // namespace
