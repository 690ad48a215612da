#include "lanewise/emit/Compile.h"
#include "tests/StatusMatchers.h"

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

} // namespace
