// SwiGLU on a tensor of more than 2^31 elements. The SFPU is left out: its
// kernels see one tile at a time, and compute no addresses.

#include "tests/TestKernels.h"

#include <cstring>

using namespace lanewise;
using enum ElementType;

static constexpr int64_t rows = 74900, width = 14336;

static std::vector<std::string> targetsWithAddresses() {
  std::vector<std::string> names = distinctTargets();
  std::erase_if(names, isSfpu);
  return names;
}

using LargeIndex = OnEachTarget;
INSTANTIATE_TEST_SUITE_P(, LargeIndex,
                         testing::ValuesIn(targetsWithAddresses()),
                         [](const auto &info) { return info.param; });

/// Gate 1 and up 2.
static Tensor inputRow() {
  Tensor row = filledTensor(BF16, {2 * width}, 2);
  for (int64_t column = 0; column < width; ++column)
    row.set(column, 1);
  return row;
}

/// Only the rows that are used take memory.
static auto reserveRows(int64_t count, const Tensor &row) {
  return std::make_unique_for_overwrite<std::byte[]>(count *
                                                     row.bytes().size());
}

/// Runs on every `step`th row, from the first to the last.
static void expectRows(const std::string &target, int64_t step) {
  Tensor x = inputRow(), y = filledTensor(BF16, {width}, 1.4621172);
  auto input = reserveRows(rows, x), output = reserveRows(rows, y);
  size_t inputBytes = x.bytes().size(), outputBytes = y.bytes().size();
  for (int64_t row = 0; row < rows; row += step)
    std::memcpy(&input[row * inputBytes], x.bytes().data(), inputBytes);

  Runner runner =
      valueOf(Runner::load(valueOf(kernelFrom("silu_and_mul")), target));
  ASSERT_THAT(runner.executable()->run(
                  NamedLaunch{(rows - 1) / step + 1,
                              width,
                              {{"x", {input.get(), step * 2 * width}},
                               {"y", {output.get(), step * width}}}}
                      .of(runner.signature())),
              IsOk());
  for (int64_t row = 0; row < rows; row += step)
    ASSERT_EQ(
        std::memcmp(&output[row * outputBytes], y.bytes().data(), outputBytes),
        0)
        << "row " << row;
}

TEST_P(LargeIndex, LastRowStartsPast2To31) {
  // 74899 is 11 * 11 * 619.
  expectRows(target(), 11 * 619);
}

TEST(LargeIndexOfEveryRow, GatedInt32) {
  if (!wantsLargeTests())
    GTEST_SKIP() << "takes 6 GiB; set LANEWISE_LARGE_TESTS=1";
  for (const char *target : {"cpu", "gfx942", "sm_90"})
    expectRows(target, 1);
}
