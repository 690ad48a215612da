// `check` passes kernels with each clause of a view, and fails them if they
// misread a size or a stride. It also holds sums and tables to the contract.

#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "tests/TestKernels.h"

#include <bit>

using namespace lanewise;
using testing::Contains;
using testing::Key;

/// y = x * w, or with `reduces` that times the row's largest x.
static Kernel product(const std::string &x, const std::string &w,
                      const std::string &y, bool reduces = false) {
  return valueOf(Kernel::parse(formatText(
      R"(lw.kernel @product(input "x" : f32 {0}, input "w" : f32 {1}, output "y" : f32 {2}) {{
  %x = lw.load "x" : f32
  %w = lw.load "w" : f32
  %top = lw.reduce max %x over row
  %p = arith.mulf %x, %w : f32
  %q = arith.mulf %p, %top : f32
  lw.store {3}, "y" : f32
})",
      x, w, y, reduces ? "%q" : "%p")));
}

namespace {
/// Takes padding for a position past the table, or the reverse.
class MovedPositions : public Executable {
public:
  MovedPositions(Runner &runner, bool arePadding)
      : code(std::move(runner.executable())),
        layout(layoutOf(runner.signature())), arePadding(arePadding) {}

  Status run(const Launch &launch, DeviceMath math) override {
    auto get = [&](const Formula &formula) {
      return formula.evaluate(launch.arguments);
    };
    std::span positions(
        std::bit_cast<int64_t *>(get(layout.firstOf("positions").data)),
        get(layout.rows));
    auto end = static_cast<int64_t>(get(layout.firstOf("table").lookup->limit));
    std::vector before(positions.begin(), positions.end());
    std::ranges::replace(positions, arePadding ? -1 : end,
                         arePadding ? end : -1);
    LW_TRY(code->run(launch, math));
    std::ranges::copy(before, positions.begin());
    return {};
  }
  std::string method() const override { return code->method(); }

private:
  std::unique_ptr<Executable> code;
  Layout layout;
  bool arePadding;
};

/// Gives a kernel its second argument for its first, where that is smaller.
class Confused : public Executable {
public:
  Confused(Runner &runner, const std::string &first, const std::string &second)
      : code(std::move(runner.executable())) {
    auto all = layoutOf(runner.signature()).parameters;
    auto find = [&](const std::string &name) {
      return std::ranges::find(all, name, &LaunchParameter::name) - all.begin();
    };
    places = {find(first), find(second)};
  }

  Status run(const Launch &launch, DeviceMath math) override {
    Launch changed = launch;
    uint64_t &first = changed.arguments.at(places.first);
    first = std::min(first, changed.arguments.at(places.second));
    return code->run(changed, math);
  }
  std::string method() const override { return code->method(); }

private:
  std::unique_ptr<Executable> code;
  std::pair<size_t, size_t> places;
};
} // namespace

using Clauses = OnEachTarget;
INSTANTIATE_TEST_SUITE_P(, Clauses,
                         testing::Values("cpu", "gfx942", "wormhole"),
                         [](const auto &info) { return info.param; });

TEST_P(Clauses, PassForwardAndBackward) {
  std::string digits = "row_map [n0 * n1, 1 mod n0, n0 mod n1] strided_rows";
  for (const Kernel &kernel :
       {product("shape [n2, n1, n0, width]",
                "by row row_map [n0 mod n1] shape [n1]",
                "shape [n2, n1, n0, width]"),
        product(digits + " strided", "by column strided", digits),
        product("batched strided", "batched row_map [2 * n0, 1 mod 2]",
                "batched strided", !isSfpu(target())),
        product("row_map [1 mod n0, n0 mod 4]", "by single",
                "row_map [1 mod n0, n0 mod 4] strided_rows")}) {
    SCOPED_TRACE(kernel.ir());
    Kernel backward = valueOf(kernel.backward({.unreduced = {"x", "w"}}));
    for (const Kernel *each : {&kernel, &std::as_const(backward)})
      EXPECT_THAT(checkKernel(*each, target(), {.samples = 1024}),
                  PassesCheck());
  }
}

TEST(ClausesOnTheCpu, AllOfARowsDigitsAreNoBroadcast) {
  auto hasGradient = [](const std::string &digits) {
    Kernel kernel = product("", "row_map " + digits + " strided_rows", "");
    return valueOf(kernel.backward()).signature().findView("dw") != nullptr;
  };
  EXPECT_TRUE(hasGradient("[n0 * n1, 1 mod n0, n0 mod n1]"));
  EXPECT_FALSE(hasGradient("[n0 * n1, 1 mod n0]"));
}

TEST(ClausesOnTheCpu, AConfusedSizeOrStrideFails) {
  Kernel kernel =
      product("strided", "row_map [n0 mod n1, 1 mod n0] strided_rows", "");
  for (auto [first, second] : {std::pair("size_n1", "size_n0"),
                               {"digit0_stride_w", "digit1_stride_w"},
                               {"row_stride_x", "inner_stride_x"}}) {
    Runner runner = valueOf(Runner::load(kernel, "cpu"));
    runner.executable() = std::make_unique<Confused>(runner, first, second);
    EXPECT_THAT(
        valueOf(checkKernel(kernel, runner, {.samples = 1 << 15})).faults,
        Contains(Key(CheckFault::Inaccurate)))
        << first;
  }
}

TEST(CheckHolds, PaddingAndAPositionPastTheTableDiffer) {
  Kernel rope = valueOf(kernelFrom("rope head_dim=8"));
  for (bool arePadding : {false, true}) {
    Runner runner = valueOf(Runner::load(rope, "cpu"));
    ASSERT_THAT(checkKernel(rope, runner, {.samples = 1 << 14}), PassesCheck());
    runner.executable() = std::make_unique<MovedPositions>(runner, arePadding);
    EXPECT_FALSE(
        valueOf(checkKernel(rope, runner, {.samples = 1 << 14})).passed())
        << arePadding;
  }
}

// 16,384 terms added in turn could be off by 2^-10.
TEST(CheckHolds, ASumsErrorGrowsWithTheLogarithmOfTheWidth) {
  auto sumTimes = [](const char *factor) {
    return valueOf(Kernel::parse(formatText(
        R"(lw.kernel @sum(input "x" : f32, output "y" : f32 by row) attributes {{width = 16384} {{
  %x = lw.load "x" : f32
  %size = math.absf %x : f32
  %sum = lw.reduce add %size over row
  %factor = arith.constant {0} : f32
  %y = arith.mulf %sum, %factor : f32
  lw.store %y, "y" : f32
})",
        factor)));
  };
  Kernel kernel = sumTimes("2.0");
  for (const char *target : {"cpu", "gfx942"})
    EXPECT_THAT(checkKernel(kernel, target, {.samples = 1}), PassesCheck());
  Runner off = valueOf(Runner::load(sumTimes("2.000008"), "cpu"));
  EXPECT_THAT(valueOf(checkKernel(kernel, off, {.samples = 1})).faults,
              Contains(Key(CheckFault::Inaccurate)));
}

TEST(ClausesOnTheCpu, AGradientHasItsResultsShape) {
  Kernel kernel =
      product("shape [n1, n0, width, _]",
              "by row row_map [1 mod n0] shape [n0]", "shape [n1, n0, width]");
  TensorMap gradients = valueOf(
      runKernel(valueOf(kernel.backward({.unreduced = {"w"}})), "cpu",
                {{"x", filledTensor(ElementType::F32, {2, 3, 2, 2}, 5)},
                 {"w", filledTensor(ElementType::F32, {3}, 7)},
                 {"dy", filledTensor(ElementType::F32, {2, 3, 4}, 2)}}));
  EXPECT_EQ(gradients.at("dx"), filledTensor(ElementType::F32, {2, 3, 4}, 14));
  EXPECT_EQ(gradients.at("dw"), filledTensor(ElementType::F32, {2, 3, 4}, 10));
}
