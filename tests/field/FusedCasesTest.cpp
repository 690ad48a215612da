// Norm before RoPE, cache writes and dynamic scales, on inputs whose answers
// were worked out by hand.

#include "tests/TestKernels.h"

#include <cmath>
#include <numeric>

using namespace lanewise;
using enum ElementType;
using testing::ElementsAre;
using Values = std::vector<double>;

namespace {
class NormCases : public OnEachTarget {};
class CacheCases : public OnEachTarget {};
class ScaleCases : public OnEachTarget {};
} // namespace

static const auto targetName = [](const auto &info) { return info.param; };
static const auto withThreads =
    testing::Values("cpu", "gfx942", "gfx950", "gfx1100", "sm_90");
LW_ON_EACH_TARGET(NormCases);
INSTANTIATE_TEST_SUITE_P(, CacheCases, withThreads, targetName);
INSTANTIATE_TEST_SUITE_P(, ScaleCases, withThreads, targetName);

static Tensor tabulate(ElementType type, const Shape &shape,
                       const std::function<double(int64_t)> &valueAt) {
  Tensor tensor(type, shape);
  for (size_t index = 0; index < tensor.size(); ++index)
    tensor.set(index, valueAt(index));
  return tensor;
}

static Values slice(const Tensor &tensor, size_t start, size_t count) {
  Values values(count);
  for (size_t index = 0; index < count; ++index)
    values[index] = tensor.get(start + index);
  return values;
}

static Values all(const Tensor &tensor) {
  return slice(tensor, 0, tensor.size());
}

static auto areNear(const Values &expected, double tolerance = 2e-6) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

//===----------------------------------------------------------------------===//
// Norm before RoPE
//===----------------------------------------------------------------------===//

static Tensor normAndTurn(const std::string &keys, const std::string &target,
                          const Tensor &q, const Tensor &weight, int position) {
  return runWords("rope " + keys, target,
                  {{"q", q},
                   {"q_weight", weight},
                   {"positions", filledTensor(I64, {q.shape()[0]}, position)}})
      .at("q");
}

TEST_P(NormCases, ManyHeads) {
  // Dst holds these heads in bf16 alone, which rounds the inputs too.
  ElementType type = isSfpu(target()) ? BF16 : F32;
  int64_t tokens = wantsLargeTests() && target() == "sm_90" ? 2048 : 70;
  Tensor q = tabulate(type, {tokens, 8, 128}, [](int64_t i) {
    return (i % 128 + 1) / 64.0 + static_cast<int>(i / 128 % 8);
  });
  q = normAndTurn("qk_norm=rms rotary_dim=64 dtype=" +
                      std::string(nameOf(type)),
                  target(), q, filledTensor(type, {128}, 1), 11);
  for (int64_t token = 0; token < tokens; ++token) {
    auto pick = [&](int64_t head) {
      int64_t start = (token * 8 + head) * 128;
      return Values{q.get(start + 1), q.get(start + 33), q.get(start + 64),
                    q.get(start + 127)};
    };
    double tolerance = type == F32 ? 2e-6 : 0.012;
    ASSERT_THAT(pick(0), areNear({-0.432551, -0.1511133, 0.8744347, 1.721964},
                                 tolerance));
    ASSERT_THAT(pick(7),
                areNear({-1.20276, 0.4475422, 0.9983842, 1.120993}, tolerance));
  }
}

TEST_P(NormCases, PlusOne) {
  Tensor q = normAndTurn(
      "qk_norm=rms_plus_one head_dim=8 dtype=f32", target(),
      tabulate(F32, {1, 1, 8}, [](int64_t i) { return (i + 1) / 8.0; }),
      tabulate(F32, {8}, [](int64_t i) { return (i - 4) / 16.0; }), 5);
  EXPECT_THAT(all(q), areNear({0.9916054, -0.3228404, 0.4412356, 0.7331941,
                               0.1384458, 1.26217, 1.583512, 1.884967}));
}

TEST_P(NormCases, SmallEps) {
  ElementType type = isSfpu(target()) ? F32 : F16;
  Tensor q = normAndTurn(
      "qk_norm=rms head_dim=8 dtype=" + std::string(nameOf(type)), target(),
      tabulate(type, {1, 1, 8}, [](int64_t i) { return (i + 1) / 8192.0; }),
      filledTensor(type, {8}, 1), 0);
  EXPECT_THAT(
      all(q),
      areNear(all(tabulate(F64, {8},
                           [](int64_t i) { return 0.1039139 * (i + 1); })),
              3e-4));
}

TEST_P(NormCases, ANanStaysInItsHead) {
  Tensor q = filledTensor(BF16, {2, 3, 64}, 1);
  q.set(64 + 50, NAN);
  q = normAndTurn("qk_norm=rms head_dim=64 rotary_dim=32", target(), q,
                  filledTensor(BF16, {64}, 1), 3);
  for (size_t index = 0; index < q.size(); ++index)
    ASSERT_EQ(std::isnan(q.get(index)), index / 64 == 1) << index;
}

//===----------------------------------------------------------------------===//
// Cache writes
//===----------------------------------------------------------------------===//

static const Values k1 = {-1.984111, 1.959901, 2.462378, 4.0198},
                    k2 = {-3.144039, 1.919605, -0.3391431, 4.039197},
                    k3 = {-1.413353, 1.879118, -2.828857, 4.058191};
static constexpr const char *cacheWords =
    "rope head_dim=4 dtype=f32 kv_cache=paged";

/// `entries` is what some slots hold. The others hold 99.
static Values cacheWith(const std::map<int, Values> &entries,
                        size_t size = 32) {
  Values cache(size, 99);
  for (const auto &[slot, entry] : entries)
    std::ranges::copy(entry, cache.begin() + 4 * slot);
  return cache;
}

static TensorMap writeCache(const std::string &target, const Values &slots) {
  Tensor k = tabulate(F32, {3, 1, 4}, [](int64_t i) { return i % 4 + 1; });
  return runWords(
      cacheWords, target,
      {{"q", k},
       {"k", k},
       {"v", tabulate(F32, {3, 1, 4}, [](int64_t i) { return 10 + i / 4; })},
       {"positions", Tensor(I64, {3}, {1, 2, 3})},
       {"slots", Tensor(I64, {std::ssize(slots)}, slots)},
       {"key_cache", filledTensor(F32, {2, 4, 1, 4}, 99)},
       {"value_cache", filledTensor(F32, {2, 4, 1, 4}, 99)}});
}

TEST_P(CacheCases, ASlotOutOfRangeSkipsTheCopyAlone) {
  for (double outside : {-1.0, 8.0, 0x1p32}) {
    TensorMap results = writeCache(target(), {5, outside, 0});
    EXPECT_THAT(all(results.at("key_cache")),
                areNear(cacheWith({{5, k1}, {0, k3}})));
    EXPECT_EQ(all(results.at("value_cache")),
              cacheWith({{5, Values(4, 10)}, {0, Values(4, 12)}}));
    EXPECT_THAT(slice(results.at("k"), 4, 4), areNear(k2));
  }
}

TEST_P(CacheCases, FewerSlotsThanTokens) {
  TensorMap results = writeCache(target(), {2, 6});
  EXPECT_THAT(all(results.at("key_cache")),
              areNear(cacheWith({{2, k1}, {6, k2}})));
  EXPECT_THAT(slice(results.at("q"), 8, 4), areNear(k3));
}

// Two heads of 16 channels go to place 18 of page 1, of 32 places.
TEST_P(CacheCases, ShuffledValuesWithAScaleForEachHead) {
  const char *words = "rope head_dim=16 kv_cache=shuffled cache_dtype=e4m3fn "
                      "cache_scales=token slot_dtype=i32";
  auto ramp = [](int64_t i) { return i == 3 ? -7 : i == 21 ? 3.5 : 0; };
  TensorMap inputs = {{"q", Tensor(BF16, {1, 1, 16})},
                      {"k", Tensor(BF16, {1, 2, 16}, {0, 14})},
                      {"v", tabulate(BF16, {1, 2, 16}, ramp)},
                      {"positions", Tensor(I64, {1})},
                      {"slots", Tensor(I32, {1}, {50})},
                      {"key_cache", Tensor(F8E4M3FN, {2, 2, 1, 32, 16})},
                      {"value_cache", Tensor(F8E4M3FN, {2, 2, 2, 16, 16})},
                      {"k_scale", Tensor(F32, {2, 2, 32})},
                      {"v_scale", Tensor(F32, {2, 2, 32})}};
  TensorMap results = runWords(words, target(), inputs);
  Values values(2048), keyScales(128), valueScales(128);
  values[1024 + 256 + 3 * 16 + 2] = -448;
  values[1536 + 256 + 5 * 16 + 2] = 448;
  keyScales[64 + 18] = 14.0 / 448;
  keyScales[96 + 18] = 1e-8 / 448;
  valueScales[64 + 18] = 7.0 / 448;
  valueScales[96 + 18] = 3.5 / 448;
  EXPECT_EQ(all(results.at("value_cache")), values);
  EXPECT_EQ(results.at("key_cache").get(1024 + 18 * 16 + 1), 448);
  EXPECT_THAT(all(results.at("v_scale")), areNear(valueScales, 1e-8));
  EXPECT_THAT(all(results.at("k_scale")), areNear(keyScales, 1e-8));
  EXPECT_NEAR(results.at("k_scale").get(96 + 18), keyScales[96 + 18], 1e-16);

  inputs["key_cache"] = Tensor(F8E4M3FN, {2, 2, 1, 24, 16});
  inputs["k_scale"] = inputs["v_scale"] = Tensor(F32, {2, 2, 24});
  EXPECT_THAT(runKernel(valueOf(kernelFrom(words)), target(), inputs),
              FailsWith("a page has 24 slots"));
}

TEST_P(CacheCases, KeysAndValuesInOneBuffer) {
  Tensor k = tabulate(F32, {1, 2, 4}, [](int64_t i) { return i % 4 + 1; }),
         v = filledTensor(F32, {1, 2, 4}, 10);
  Tensor table(F32, {1, 4},
               {std::cos(1), std::cos(0.01), std::sin(1), std::sin(0.01)});
  Tensor position(I64, {1}), slot(I64, {1}, {5}),
      buffer = filledTensor(F32, {128}, 99);
  auto heads = [](Tensor &tensor) {
    return Buffer{.data = tensor.bytes().data(),
                  .rowStride = 8,
                  .heads = 2,
                  .headStride = 4};
  };
  auto cacheAt = [&](size_t column) {
    return Buffer{.data = &buffer.bytes()[4 * column],
                  .rowStride = 8,
                  .headStride = 32,
                  .pageStride = 64};
  };
  NamedLaunch launch = {
      .rows = 1,
      .buffers =
          {{"q", {}},
           {"k", heads(k)},
           {"v", heads(v)},
           {"table",
            {.data = table.bytes().data(), .rowStride = 4, .tableRows = 1}},
           {"positions", {position.bytes().data()}},
           {"slots", {.data = slot.bytes().data(), .tableRows = 1}},
           {"key_cache", cacheAt(0)},
           {"value_cache", cacheAt(4)}},
      .pages = 2,
      .pageSize = 4};
  Runner runner =
      valueOf(Runner::load(valueOf(kernelFrom(cacheWords)), target()));
  ASSERT_THAT(runner.executable()->run(launch.of(runner.signature())), IsOk());
  EXPECT_THAT(
      all(buffer),
      areNear(cacheWith(
          {{18, k1}, {19, Values(4, 10)}, {26, k1}, {27, Values(4, 10)}},
          128)));
}

//===----------------------------------------------------------------------===//
// Dynamic scales
//===----------------------------------------------------------------------===//

TEST_P(ScaleCases, AGroupOfZeros) {
  TensorMap results = runWords(
      "silu_and_mul quant=group group_size=4", target(),
      {{"x", Tensor(BF16, {1, 16},
                    {1, 2, -1, 3, 1, 2, -1, 3, 0, 0, 0, 0, 0.5, -4, 2, -1})}});
  EXPECT_THAT(all(results.at("y")),
              ElementsAre(0, 0, 0, 0, 24, -448, -36, -176));
  EXPECT_NEAR(results.at("scale").get(0), 1e-10 / 448, 1e-18);
  EXPECT_NEAR(results.at("scale").get(1), 0.01572852, 1e-7);
}

TEST_P(ScaleCases, NoTokens) {
  TensorMap results = runWords("silu_and_mul quant=group", target(),
                               {{"x", Tensor(BF16, {0, 256})}});
  EXPECT_THAT(results.at("y").shape(), ElementsAre(0, 128));
  EXPECT_THAT(results.at("scale").shape(), ElementsAre(0, 1));
}

static std::pair<double, Values>
quantize(const std::string &keys, const std::string &target, const Values &x) {
  TensorMap results = runWords("expr body=x dtype=f32 quant=mx " + keys, target,
                               {{"x", Tensor(F32, {1, std::ssize(x)}, x)}});
  return {results.at("scale").get(0), all(results.at("y"))};
}

TEST_P(ScaleCases, MxExponents) {
  using testing::Pair;
  EXPECT_THAT(quantize("", target(), {4.5, 2.5, -1, 0x1p-12}),
              Pair(121, ElementsAre(288, 160, -64, 0.015625)));
  EXPECT_THAT(quantize("", target(), {0x1p-120, -0x1p-122}),
              Pair(0, ElementsAre(128, -32)));
  EXPECT_THAT(quantize("", target(), {1, NAN}),
              Pair(255, testing::Each(testing::IsNan())));
  for (auto [rule, at65, at7] :
       {std::tuple("up", 128, 128), {"down", 127, 127}, {"even", 127, 128}}) {
    std::string keys = std::string("out_dtype=e2m1 scale_rounding=") + rule;
    EXPECT_EQ(quantize(keys, target(), {6.5}).first, at65) << rule;
    EXPECT_EQ(quantize(keys, target(), {7}).first, at7) << rule;
  }
}

TEST_P(ScaleCases, Fp4TiesGoToEvenAndTheEvenColumnIsLow) {
  EXPECT_THAT(quantize("out_dtype=e2m1", target(),
                       {0.25, 0.75, 1.25, -1.75, 2.5, 3.5, -5, 6, 0.5}),
              testing::Pair(127, ElementsAre(0x20, 0xC2, 0x64, 0x7E, 0x01)));
}

TEST_P(ScaleCases, ARowsBitsDoNotDependOnTheLaunch) {
  for (int64_t width : {100, 2048, 20000}) {
    Runner runner = valueOf(Runner::load(
        valueOf(kernelFrom("expr body=x/sum(x) dtype=f32")), target()));
    Tensor x = tabulate(F32, {9, width}, [](int64_t i) { return std::sin(i); });
    Values amongOthers =
        slice(valueOf(runner.run({{"x", x}})).at("y"), 8 * width, width);
    // One element into its buffer, the row is misaligned.
    Tensor y(F32, {width + 1});
    NamedLaunch alone = {
        .rows = 1,
        .width = width,
        .buffers = {{"x", {&x.bytes()[32 * width]}}, {"y", {&y.bytes()[4]}}}};
    ASSERT_THAT(runner.executable()->run(alone.of(runner.signature())), IsOk());
    EXPECT_TRUE(slice(y, 1, width) == amongOthers) << width;
  }
}

TEST_P(ScaleCases, ExpertsLeaveLaterRowsAlone) {
  TensorMap results = runWords("relu experts=true bias=true", target(),
                               {{"x", filledTensor(BF16, {3, 2, 1}, 1)},
                                {"bias", Tensor(BF16, {3, 1}, {1, 2, 3})},
                                {"counts", Tensor(I32, {3}, {1, -4, 9})}});
  EXPECT_THAT(all(results.at("y")), ElementsAre(2, 0, 0, 0, 4, 4));
}
