// The long suites run on one chip of each kind. Here every other chip must have
// the LLVM IR of one of those, and LLVM must make machine code of it.

#include "lanewise/emit/Compile.h"
#include "tests/StatusMatchers.h"
#include "tests/TestKernels.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace lanewise;

/// Between them they use each conversion, exchange, barrier and approximation.
static std::vector<Kernel> probes() {
  std::vector<Kernel> kernels;
  for (const char *words :
       {"silu_and_mul", "expr body=x*rsqrt(mean(x*x)) dtype=f16",
        "relu quant=mx out_dtype=e2m1", "relu out_dtype=e4m3fn",
        "relu out_dtype=e4m3fnuz", "relu out_dtype=e5m2"})
    kernels.push_back(valueOf(kernelFrom(words)));
  return kernels;
}

static std::string irWithoutChip(const std::vector<Kernel> &kernels,
                                 std::string_view target) {
  std::string all;
  for (const Kernel &kernel : kernels) {
    std::string ir = valueOf(emit(kernel, Format::Llvm, target));
    std::string_view name = target == "cpu" ? "x86-64-v3" : target;
    all += llvm::join(llvm::split(ir, name), "");
  }
  return all;
}

TEST(Chips, EachIsLikeOneThatTheSuitesRun) {
  std::vector<Kernel> kernels = probes();
  std::set<std::string> tested;
  for (const std::string &name : distinctTargets())
    if (!isSfpu(name))
      tested.insert(irWithoutChip(kernels, name));
  for (const Target &target : allTargets())
    if (!isSfpu(target.name))
      EXPECT_TRUE(tested.contains(irWithoutChip(kernels, target.name)))
          << target.name;
}

TEST(Chips, EachGetsMachineCode) {
  std::vector<Kernel> kernels = probes();
  for (const Target &target : allTargets()) {
    if (target.family != TargetFamily::Amdgpu)
      continue;
    // GCN and CDNA up to gfx950 have waves of 64 threads, and the rest of 32.
    std::string wave = target.name.starts_with("gfx9") ? "64" : "32";
    for (const Kernel &kernel : kernels)
      EXPECT_THAT(valueOf(emit(kernel, Format::Asm, target.name)),
                  testing::HasSubstr(".wavefront_size: " + wave))
          << target.name;
  }
}
