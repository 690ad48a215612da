#include "emit/Dispatcher.h"
#include "tests/TestKernels.h"

#include <cmath>

using namespace lanewise;

namespace {
/// A softmax, run on the CPU or in the model of a GPU.
class Softmax {
public:
  Softmax(const std::string &target, const std::string &keys)
      : dispatcher(
            valueOf(kernelFrom("expr body=softmax(x) out_dtype=f32" + keys)),
            target, [this](const CompiledKernel &compiled) {
              promises.push_back(compiled.signature().options.aligned);
              return compiled.load();
            }) {}

  /// The rows start `skipped` elements into their memory.
  std::vector<float> run(int64_t width, int64_t skipped) {
    constexpr int64_t rows = 3;
    Tensor x(ElementType::BF16, {skipped + rows * width});
    for (int64_t index = 0; index < rows * width; ++index)
      x.set(skipped + index, std::sin(static_cast<double>(index)));
    std::vector<float> y(rows * width);
    Operands operands = {
        TensorRef{x.type(), {rows, width}, {}, x.bytes().data() + 2 * skipped},
        TensorRef{ElementType::F32, {rows, width}, {}, y.data()}};
    Binding binding = valueOf(dispatcher.bind(operands));
    EXPECT_THAT(valueOf(dispatcher.prepare(binding, dispatcher.arrange(binding),
                                           operands, {}))
                    .run(nullptr, {}, nullptr),
                IsOk());
    return y;
  }

  /// For each code that was loaded, whether it has `aligned=true`.
  std::vector<bool> promises;

private:
  Dispatcher dispatcher;
};
} // namespace

TEST(Dispatcher, LoadsCodeForMisalignedRowsOnlyWhenItMeetsSome) {
  Softmax fixed("sm_90", " width=136"), general("sm_90", "");
  for (int64_t skipped : {0, 8})
    fixed.run(136, skipped);
  EXPECT_THAT(fixed.promises, testing::ElementsAre(true));
  fixed.run(136, 1);
  EXPECT_THAT(fixed.promises, testing::ElementsAre(true, false));
  // No size may make a kernel compile.
  for (int64_t width : {136, 137})
    general.run(width, 0);
  EXPECT_THAT(general.promises, testing::ElementsAre(false));
}

TEST(Dispatcher, GivesARowOfFixedWidthTheSameBits) {
  for (const char *target : {"sm_90", "gfx942", "cpu"}) {
    Softmax general(target, "");
    for (int64_t width : {40, 128, 136, 197, 2560}) {
      Softmax fixed(target, " width=" + std::to_string(width));
      for (int64_t skipped : {0, 1})
        EXPECT_EQ(fixed.run(width, skipped), general.run(width, 0))
            << target << ", " << width;
    }
  }
}
