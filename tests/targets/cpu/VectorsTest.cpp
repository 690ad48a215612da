// The CPU's long vectors: their tails, their NaNs, and their bits on each level
// of x86-64.

#include "lanewise/emit/Compile.h"
#include "lanewise/emit/LoadedKernel.h"
#include "lanewise/verify/run/Run.h"
#include "targets/llvm/HostExecutable.h"
#include "tests/StatusMatchers.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/Process.h"

#include <cmath>
#include <cstring>

using namespace lanewise;
using enum ElementType;
using llvm::sys::Memory;

namespace {

Kernel expression(const std::string &body, ElementType type) {
  return valueOf(buildKernel(
      {"expr", {{"body", body}, {"dtype", std::string(nameOf(type))}}}));
}

/// A page between two that fault.
class FencedPage {
public:
  FencedPage() {
    std::error_code error;
    pages = llvm::sys::OwningMemoryBlock(
        Memory::allocateMappedMemory(3 * size, nullptr, 0, error));
    EXPECT_FALSE(error || Memory::protectMappedMemory({place(0, false), size},
                                                      Memory::MF_READ |
                                                          Memory::MF_WRITE));
  }

  std::byte *place(size_t bytes, bool atEnd) {
    return static_cast<std::byte *>(pages.base()) +
           (atEnd ? 2 * size - bytes : size);
  }

private:
  size_t size = llvm::sys::Process::getPageSizeEstimate();
  llvm::sys::OwningMemoryBlock pages;
};

TEST(CpuVectors, TouchNothingBesideARowOfAnyWidth) {
  FencedPage input, output;
  for (ElementType type : {BF16, F32}) {
    LoadedKernel kernel =
        valueOf(LoadedKernel::load(expression("row_max(x) - x", type), "cpu"));
    for (int64_t width = 1; width <= 100; ++width)
      for (bool atEnd : {false, true}) {
        Tensor x(type, {1, width}), expected = x;
        for (int64_t column = 0; column < width; ++column) {
          x.set(column, column + 1);
          expected.set(column, width - 1 - column);
        }
        size_t bytes = x.bytes().size();
        std::byte *from = input.place(bytes, atEnd),
                  *to = output.place(bytes, atEnd);
        std::memcpy(from, x.bytes().data(), bytes);
        ASSERT_THAT(kernel.launch({{"x", {type, x.shape(), {}, from}},
                                   {"y", {type, x.shape(), {}, to}}}),
                    IsOk());
        ASSERT_EQ(std::memcmp(to, expected.bytes().data(), bytes), 0) << width;
      }
  }
}

TEST(CpuVectors, KeepEveryKindOfNaNInAMaximumOrMinimum) {
  constexpr int64_t width = 45;
  for (const char *body : {"row_max(x)", "row_min(x)", "min(row_max(x), 2)",
                           "max(x, 2)", "min(x, -2)"}) {
    Runner runner = valueOf(Runner::load(expression(body, F32), "cpu"));
    for (uint32_t nan : {0x7fc00000U, 0xffc00000U, 0x7f800001U, 0xff800001U}) {
      Tensor x(F32, {width, width});
      for (int64_t row = 0; row < width; ++row)
        x.setBits(row * width + row, nan);
      Tensor y = valueOf(runner.run({{"x", x}})).at("y");
      for (int64_t row = 0; row < width; ++row)
        ASSERT_TRUE(
            std::isnan(y.get(y.shape()[1] == 1 ? row : row * width + row)))
            << body << " loses " << std::hex << nan << " in row " << row;
    }
  }
}

/// The stack has room for 16,384 columns of one value, or 8,192 of two.
TEST(CpuVectors, KeepCostlyValuesForLaterPasses) {
  Runner runner = valueOf(Runner::load(
      expression("a = exp(x); b = tanh(a - row_max(a)); a + b - row_min(b)",
                 F32),
      "cpu"));
  for (int64_t width : {45, 8191, 8192, 8193, 8300, 20001}) {
    Tensor x(F32, {2, width});
    for (int64_t index = 0; index < 2 * width; ++index)
      x.set(index, -(index % width * 7 % 43) / 16.0 - (index >= width));
    Tensor y = valueOf(runner.run({{"x", x}})).at("y");
    for (int64_t index = 0; index < 2 * width; ++index) {
      double a = std::exp(x.get(index)), top = index < width ? 1 : std::exp(-1);
      double least = std::tanh(top * std::expm1(-42 / 16.0));
      ASSERT_NEAR(y.get(index), a + std::tanh(a - top) - least, 1e-5)
          << index << " of " << width;
    }
  }
}

TEST(CpuVectors, OrderNegativeNumbersAndInfinities) {
  Tensor x(F32, {2, 3}, {-3, -INFINITY, -2, INFINITY, 5, 1e-40});
  auto reduce = [&](const char *body) {
    return valueOf(runKernel(expression(body, F32), "cpu", {{"x", x}})).at("y");
  };
  EXPECT_EQ(reduce("row_max(x)"), Tensor(F32, {2, 1}, {-2, INFINITY}));
  EXPECT_EQ(reduce("row_min(x)"), Tensor(F32, {2, 1}, {-INFINITY, 1e-40}));
}

TEST(CpuVectors, SumInOneOrderWhateverTheRegisters) {
  Kernel kernel = expression("softmax(x) + x * rsqrt(mean(x * x))", F32);
  Tensor x(F32, {3, 1001});
  for (size_t index = 0; index < x.size(); ++index)
    x.set(index, 4 * std::sin(index));
  Runner runner = valueOf(Runner::load(kernel, "cpu"));
  TensorMap onThisHost = valueOf(runner.run({{"x", x}}));

  CompiledKernel compiled = valueOf(compile(kernel, "cpu"));
  Artifact artifact = valueOf(compiled.artifact());
  artifact.code = valueOf(compileForHost(valueOf(compiled.emit(Format::Llvm)),
                                         simt::makeAbi(artifact.signature,
                                                       artifact.schedule),
                                         "x86-64"))
                      .code;
  runner.executable() = valueOf(load(artifact));
  EXPECT_EQ(valueOf(runner.run({{"x", x}})), onThisHost);
}

} // namespace
