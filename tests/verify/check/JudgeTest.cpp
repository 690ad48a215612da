// The contract's limits, at their edges.

#include "verify/check/Judge.h"

#include "tests/TestKernels.h"
#include "verify/check/Activations.h"

using namespace lanewise;
using namespace lanewise::check;
using enum ElementType;

static bool passes(ElementType type, double result, const Expected &expected) {
  return !Judge(type, Accuracy::Accurate)(result, expected, false).fault;
}

TEST(Judge, CountsInTheLastPlaceOfTheTrueValue) {
  EXPECT_TRUE(passes(BF16, 1, {1 + 0x1.ffp-8}));
  EXPECT_FALSE(passes(BF16, 1, {1 + 0x1p-7}));
  EXPECT_FALSE(passes(BF16, 1, {1 - 0x1p-8}));
  EXPECT_TRUE(passes(F32, 1, {1 + 8 * 0x1p-23}));
  EXPECT_FALSE(passes(F32, 1, {1 + 8.1 * 0x1p-23}));
  EXPECT_TRUE(passes(F16, 0, {0x1.fp-25}));
  EXPECT_FALSE(passes(F16, 0, {0x1p-24}));
  EXPECT_TRUE(passes(F32, 0, {0x1.fp-117}));
  EXPECT_FALSE(passes(F32, 0, {0x1.1p-116}));
}

TEST(Judge, WantsInfinityOrSaturationOnOverflow) {
  EXPECT_TRUE(passes(F16, infinity, {1e9}));
  EXPECT_TRUE(passes(F16, infinity, {65505}));
  EXPECT_FALSE(passes(F16, infinity, {65504}));
  EXPECT_FALSE(passes(F16, -infinity, {1e9}));
  EXPECT_FALSE(passes(F16, 65504, {1e9}));
  EXPECT_FALSE(passes(F32, FLT_MAX, {infinity}));
  EXPECT_TRUE(passes(F8E4M3FNUZ, -240, {-infinity}));
  EXPECT_FALSE(passes(F8E5M2, infinity, {1e9}));
  EXPECT_FALSE(passes(F8E4M3FN, NAN, {600}));
}

TEST(Judge, HoldsSpecialValuesAndRanges) {
  EXPECT_TRUE(passes(F32, NAN, {NAN}));
  EXPECT_FALSE(passes(F32, infinity, {NAN}));
  EXPECT_FALSE(passes(F32, -0.0, {.kind = Expected::Kind::PositiveZero}));
  EXPECT_FALSE(passes(F32, 1 + 0x1p-23, {1, Expected::Kind::Exact}));
  EXPECT_FALSE(passes(F32, 1 + 0x1p-23, {.value = 1, .range = {0, 1}}));
}

TEST(Interval, HoldsEveryResultOfItsMembers) {
  std::vector<double> points = {-infinity, -3, -0.5, -0.0, 0, 2, 7, infinity};
  auto holds = [](Interval interval, double value) {
    return std::isnan(value) ? interval.mayBeNan : interval.contains(value);
  };
  std::vector<std::pair<Interval, double>> members;
  for (double low : points)
    for (double high : points)
      for (double member : points)
        if (low <= member && member <= high)
          members.emplace_back(Interval{low, high}, member);
  for (auto [a, x] : members)
    for (auto [b, y] : members)
      ASSERT_TRUE(holds(a + b, x + y) && holds(a * b, x * y) &&
                  holds(a / b, x / y) && holds(magnitude(a), std::abs(x)) &&
                  holds(minimum(a, b), std::min(x, y)))
          << x << " in [" << a.low << ", " << a.high << "], " << y << " in ["
          << b.low << ", " << b.high << "]";
}

// The backward kernels are judged by these closed forms.
TEST(ClosedForms, AreTheSlopesOfTheirFunctions) {
  int checked = 0;
  for (const LibraryKernel &kernel : libraryKernels()) {
    KeyReader keys({});
    std::optional<Activation> activation = findActivation(kernel.name, keys);
    if (!activation)
      continue;
    ++checked;
    for (const Curve &curve :
         {activation->gate, activation->up.value_or(activation->gate)}) {
      for (double x : {-8.5, -4.1, -1.3, -0.2, 0.4, 2.2, 5.0, 9.0}) {
        double slope = curve.slope(x).value, step = 1e-5;
        double rise = curve.value(x + step).value - curve.value(x - step).value;
        EXPECT_NEAR(rise / (2 * step), slope, 1e-9 + 1e-7 * std::abs(slope))
            << kernel.name << " at " << x;
      }
    }
  }
  // All but rope and expr.
  // The others are rope, expr and the seven that reduce rows.
  EXPECT_EQ(checked + 9, std::ssize(libraryKernels()));
}
