// Cases reduced from public bug reports about activations. The expected values
// were computed at 60 digits.

#include "tests/TestKernels.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;
using testing::ElementsAre;
using Values = std::vector<double>;

static Values valuesOf(const Tensor &tensor) {
  Values values(tensor.size());
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = tensor.get(index);
  return values;
}

/// Within 8 ULP of an f32 that is known to 8 digits.
static auto nearF32(double value) {
  return testing::DoubleNear(value, std::ldexp(8.0, std::ilogb(value) - 23) +
                                        std::abs(value) * 5e-8);
}

static auto nearBf16(double value) {
  return testing::DoubleNear(value, std::ldexp(0.999, std::ilogb(value) - 7));
}

static auto nearGeluTail(double value) {
  return testing::DoubleNear(value, std::abs(value) * 5e-5);
}

namespace {
class ActivationCase : public OnEachTarget {
protected:
  /// Runs the kernel on one row.
  Values apply(const std::string &words, ElementType type, const Values &x) {
    return valuesOf(runWords(words + " dtype=" + std::string(nameOf(type)),
                             target(),
                             {{"x", Tensor(type, {std::ssize(x)}, x)}})
                        .at("y"));
  }
};
} // namespace

LW_ON_EACH_TARGET(ActivationCase);

TEST_P(ActivationCase, TanhLargeAndSpecials) {
  for (ElementType type : {BF16, F32}) {
    Values y = apply("tanh", type,
                     {44.5, 50, 10000, -50, HUGE_VAL, -HUGE_VAL, NAN, -0.0});
    EXPECT_THAT(y, ElementsAre(1, 1, 1, -1, 1, -1, testing::IsNan(), 0));
    EXPECT_TRUE(std::signbit(y.back()) || isSfpu(target()));
  }
}

TEST_P(ActivationCase, TanhSmall) {
  EXPECT_THAT(apply("tanh", F32, {0x1p-10, 0x1p-20, 0x1p-30}),
              ElementsAre(nearF32(9.7656219e-4), nearF32(9.5367432e-7),
                          nearF32(9.3132257e-10)));
}

TEST_P(ActivationCase, GeluTanhLargeAndTail) {
  EXPECT_THAT(apply("gelu_tanh", BF16, {10.5, 15.5}), ElementsAre(10.5, 15.5));
  EXPECT_THAT(
      apply("gelu_tanh", F32, {10.5, 15.5, 60000, -13.25, -4, -5, -6, -8}),
      ElementsAre(10.5, 15.5, 60000, 0, nearGeluTail(-7.0245948e-5),
                  nearGeluTail(-2.2917962e-7), nearGeluTail(-8.4396467e-11),
                  nearGeluTail(-3.1077829e-21)));
}

TEST_P(ActivationCase, SoftcapLarge) {
  EXPECT_THAT(
      apply("softcap cap=50", F32, {1, 100, 4400, 5000, -10000}),
      ElementsAre(nearF32(0.99986669), nearF32(48.201379), 50, 50, -50));
}

TEST_P(ActivationCase, Bf16Round) {
  EXPECT_THAT(apply("silu", BF16, {1.5, 2.5, 3}),
              ElementsAre(1.2265625, 2.3125, 2.859375));
}

TEST_P(ActivationCase, Fp8Saturate) {
  if (isSfpu(target())) {
    EXPECT_THAT(
        Runner::load(valueOf(kernelFrom("silu out_dtype=e4m3fn")), target()),
        FailsWith("e4m3fn"));
    return;
  }
  EXPECT_THAT(apply("silu_and_mul out_dtype=e4m3fn", BF16, {30, 30, 20, -20}),
              ElementsAre(448, -448));
  EXPECT_THAT(apply("silu_and_mul out_dtype=e4m3fnuz", BF16, {30, 30, 20, -20}),
              ElementsAre(240, -240));
}

TEST_P(ActivationCase, GatedUnaligned) {
  Runner runner =
      valueOf(Runner::load(valueOf(kernelFrom("silu_and_mul")), target()));
  for (int64_t width : {3420, 7, 1}) {
    Tensor x = filledTensor(BF16, {3, 2 * width}, 3);
    for (int64_t index = 0; index < 3 * width; ++index)
      x.set(index + index / width * width, 2);
    // The output is followed by elements that must keep their value.
    Tensor y = filledTensor(BF16, {3 * width + 64}, -1);
    ASSERT_THAT(runner.executable()->run(
                    NamedLaunch{3,
                                width,
                                {{"x", {x.bytes().data(), 2 * width}},
                                 {"y", {y.bytes().data(), width}}}}
                        .of(runner.signature())),
                IsOk());
    Values expected(3 * width, 5.28125);
    expected.resize(y.size(), -1);
    EXPECT_EQ(valuesOf(y), expected) << "width " << width;
  }
}

TEST_P(ActivationCase, SwigluBackwardRows) {
  auto gradients = [&](ElementType type) {
    return valuesOf(runWords("silu_and_mul backward=true dtype=" +
                                 std::string(nameOf(type)),
                             target(),
                             {{"x", Tensor(type, {2, 2}, {1, 2, -2, 3})},
                              {"dy", Tensor(type, {2, 1}, {1, 0.5})}})
                        .at("dx"));
  };
  // The third is a sum whose larger term is 0.315.
  EXPECT_THAT(gradients(F32),
              ElementsAre(nearF32(1.855341), nearF32(0.73105858),
                          testing::DoubleNear(-0.13617637, 0.315 * 0x1p-20),
                          nearF32(-0.11920292)));
  EXPECT_THAT(gradients(BF16),
              ElementsAre(nearBf16(1.855341), nearBf16(0.73105858),
                          nearBf16(-0.13617637), nearBf16(-0.11920292)));
}

TEST(ActivationTails, NormalResultsAreKeptOffTheSfpu) {
  for (const char *target : {"cpu", "gfx942", "sm_90"}) {
    auto run = [&](const std::string &words, const Values &x) {
      return valuesOf(runWords(words + " dtype=f32", target,
                               {{"x", Tensor(F32, {std::ssize(x)}, x)}})
                          .at("y"));
    };
    for (const char *words : {"silu", "mish", "expr body=x*sigmoid(x)"})
      EXPECT_THAT(run(words, {-86, -88, -90, -91.75}),
                  ElementsAre(nearF32(-3.8474502e-36), nearF32(-5.3280497e-37),
                              nearF32(-7.3746114e-38),
                              nearF32(-91.75 * std::exp(-91.75))))
          << words << " on " << target;
    for (const char *words : {"exp", "sigmoid", "softplus"})
      EXPECT_THAT(run(words, {-87.25}), ElementsAre(nearF32(std::exp(-87.25))))
          << words << " on " << target;
  }
}
