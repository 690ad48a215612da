// Teams at the widths where their code changes its ways: tails, rows that just
// fit a block's registers, and rows that take several rounds.

#include "tests/TestKernels.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;

namespace {
class Teams : public OnEachTarget {};
} // namespace

INSTANTIATE_TEST_SUITE_P(, Teams,
                         testing::Values("cpu", "gfx942", "gfx1100", "sm_90"),
                         [](const auto &info) { return info.param; });

static constexpr int64_t rows = 3, gap = 5;

/// Small whole numbers, whose sums are exact in any order.
static double valueAt(int64_t row, int64_t column) {
  return (column * column + column / 1000 + row) % 5;
}

/// NaN fills the gap after each row, so that reading it shows.
static Tensor makeInput(int64_t width) {
  Tensor x = filledTensor(BF16, {rows, width + gap}, NAN);
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < width; ++column)
      x.set(row * (width + gap) + column, valueAt(row, column));
  return x;
}

TEST_P(Teams, CountEachColumnOnceInEachPhase) {
  Runner runner = valueOf(Runner::load(
      valueOf(
          kernelFrom("expr body=s=sum(x);y=x+sum(x+s-4*floor(s/4)+1)+sum(x,16) "
                     "outputs=s,y out_dtype=f32")),
      target()));
  for (int64_t width :
       {1, 7, 8, 9, 33, 100, 1031, 12289, 16384, 16385, 20003, 32768, 40001}) {
    Tensor x = makeInput(width), y = filledTensor(F32, x.shape(), -1);
    Tensor expected = y, sums(F32, {rows, 1});
    NamedLaunch launch = {.rows = rows, .width = width};
    launch.buffers = {
        {"x", bufferOf(x)}, {"y", bufferOf(y)}, {"s", bufferOf(sums)}};
    ASSERT_THAT(runner.executable()->run(launch.of(runner.signature())),
                IsOk());
    for (int64_t row = 0; row < rows; ++row) {
      double sum = 0;
      std::vector<double> groups(width / 16 + 1);
      for (int64_t column = 0; column < width; ++column) {
        sum += valueAt(row, column);
        groups[column / 16] += valueAt(row, column);
      }
      EXPECT_EQ(sums.get(row), sum) << width;
      for (int64_t column = 0; column < width; ++column)
        expected.set(row * (width + gap) + column,
                     valueAt(row, column) + sum +
                         width * (std::fmod(sum, 4) + 1) + groups[column / 16]);
    }
    EXPECT_TRUE(std::ranges::equal(y.bytes(), expected.bytes())) << width;
  }
}

TEST_P(Teams, EndARowOfHalfBytesWithZero) {
  // Each column, even past the end, comes to 4 times its scale: the code 6.
  Runner runner = valueOf(Runner::load(
      valueOf(kernelFrom("expr body=(x>9?x:1) quant=mx out_dtype=e2m1")),
      target()));
  for (int64_t width : {1, 2, 7, 13, 32, 39, 62}) {
    int64_t bytes = (width + 1) / 2;
    Tensor x = makeInput(width), y = filledTensor(U8, {rows, bytes + gap}, 99);
    Tensor scales(U8, {rows, 2});
    NamedLaunch launch = {.rows = rows, .width = width};
    launch.buffers = {
        {"x", bufferOf(x)}, {"y", bufferOf(y)}, {"scale", bufferOf(scales)}};
    launch.buffers["scale"].groupStride = 1;
    ASSERT_THAT(runner.executable()->run(launch.of(runner.signature())),
                IsOk());
    for (size_t index = 0; index < y.size(); ++index) {
      int64_t left = width - 2 * (index % (bytes + gap));
      ASSERT_EQ(y.get(index), left > 1    ? 0x66
                              : left == 1 ? 0x06
                                          : 99)
          << width << " at " << index;
    }
  }
}

static Tensor runOnRows(Runner &runner, Tensor x, int64_t width) {
  Tensor y = filledTensor(F32, x.shape(), -1);
  NamedLaunch launch = {.rows = x.shape().front(), .width = width};
  launch.buffers = {{"x", bufferOf(x)}, {"y", bufferOf(y)}};
  EXPECT_THAT(runner.executable()->run(launch.of(runner.signature())), IsOk());
  return y;
}

/// The rows rise all the way, start with -infinity, and lie far from 0.
TEST_P(Teams, CorrectRunningSumsAtTheEndOfALongRow) {
  Runner softmax =
      valueOf(Runner::load(valueOf(kernelFrom("softmax dtype=f32")), target()));
  Runner norm = valueOf(Runner::load(
      valueOf(kernelFrom("layer_norm dtype=f32 weight=none")), target()));
  for (int64_t width : {70000, 70003}) {
    Tensor x(F32, {3, width});
    for (int64_t column = 0; column < width; ++column) {
      x.set(column, static_cast<double>(column) / 4096);
      x.set(width + column, column < 50000 ? -INFINITY : -valueAt(0, column));
      x.set(2 * width + column,
            300 + valueAt(0, column) + std::floor(column / 30000.0));
    }
    Tensor shares = runOnRows(softmax, x, width);
    Tensor normed = runOnRows(norm, x, width);
    for (int64_t start : {int64_t{0}, width, 2 * width}) {
      double top = x.get(start + width - 1), total = 0, mean = 0, squares = 0;
      for (int64_t at = start; at < start + width; ++at) {
        total += std::exp(x.get(at) - top);
        mean += x.get(at) / width;
      }
      for (int64_t at = start; at < start + width; ++at)
        squares += std::pow(x.get(at) - mean, 2);
      for (int64_t at = start; at < start + width; at += 997) {
        double share = std::exp(x.get(at) - top) / total;
        ASSERT_NEAR(shares.get(at), share, 1e-5 * share) << width << " " << at;
        if (std::isfinite(mean))
          ASSERT_NEAR(normed.get(at),
                      (x.get(at) - mean) / std::sqrt(squares / width + 1e-5),
                      1e-4)
              << width << " " << at;
      }
    }
  }
}

TEST_P(Teams, GiveARowTheSameBitsAtAnyAddress) {
  for (const char *spec :
       {"softmax out_dtype=f32", "layer_norm weight=none out_dtype=f32"}) {
    Runner runner = valueOf(Runner::load(valueOf(kernelFrom(spec)), target()));
    for (int64_t width : {56, 771, 2560, 40000}) {
      auto runWithGap = [&](int64_t between) {
        Tensor x(BF16, {2, width + between});
        for (size_t index = 0; index < x.size(); ++index)
          x.set(index,
                std::sin(static_cast<double>(index % (width + between))));
        return runOnRows(runner, x, width);
      };
      Tensor dense = runWithGap(0), spread = runWithGap(3);
      for (int64_t column = 0; column < width; ++column)
        for (int64_t start : {int64_t{0}, width + 3})
          ASSERT_EQ(spread.getBits(start + column), dense.getBits(column))
              << spec << ", column " << column << " of " << width;
    }
  }
}
