#include "lanewise/emit/Compile.h"
#include "tests/TestKernels.h"

#include <future>

using namespace lanewise;

namespace {

/// A thread keeps its LLVM target machines, so a new thread has fresh ones.
TEST(CodeGenerator, EarlierKernelsLeaveNoTrace) {
  Kernel earlier = valueOf(buildKernel({"rope"}));
  Kernel kernel = valueOf(buildKernel({"silu"}));
  for (auto [target, format] : {std::pair("gfx1201", Format::Object),
                                {"sm_90", Format::Ptx},
                                {"cpu", Format::Object}}) {
    auto generate = [&] { return valueOf(emit(kernel, format, target)); };
    std::string fresh = std::async(std::launch::async, generate).get();
    valueOf(emit(earlier, format, target));
    valueOf(emit(earlier, Format::Asm, target));
    EXPECT_TRUE(generate() == fresh) << target;
  }
}

/// It keeps the passes for AMD's objects too. The longer kernels share theirs.
TEST(CodeGenerator, KeptPassesGiveWhatNewOnesDo) {
  for (const char *words :
       {"silu quant=row", "rope kv_cache=paged", "silu_and_mul quant=row",
        "silu", "gelu_and_mul quant=mx", "tanh dtype=f16"}) {
    Kernel kernel = valueOf(kernelFrom(words));
    auto generate = [&] {
      return valueOf(emit(kernel, Format::Object, "gfx942"));
    };
    EXPECT_TRUE(generate() == std::async(std::launch::async, generate).get())
        << words;
  }
}

} // namespace
