// What a host process can count on when it links the library.

#include "lanewise/builders/MlirInput.h"
#include "lanewise/builders/rope/RopeTable.h"
#include "lanewise/emit/Compile.h"
#include "lanewise/support/Safetensors.h"
#include "tests/StatusMatchers.h"
#include "llvm/Support/CommandLine.h"

#include <cfenv>
#include <csignal>
#include <future>
#include <malloc.h>
#include <pmmintrin.h>

using namespace lanewise;

namespace {

struct Job {
  const char *target;
  Format format;
};
constexpr Job jobs[] = {{"wormhole", Format::Header},
                        {"blackhole", Format::Words},
                        {"sm_90", Format::Ptx},
                        {"cpu", Format::Object},
                        {"gfx942", Format::Hsaco}};

Result<Kernel> importTanh() {
  return readMlirKernel(R"(
    func.func @f(%x: tensor<4x64xbf16>) -> tensor<4x64xbf16> {
      %y = linalg.tanh ins(%x : tensor<4x64xbf16>) outs(%x : tensor<4x64xbf16>)
        -> tensor<4x64xbf16>
      return %y : tensor<4x64xbf16>
    })",
                        "f.mlir");
}

/// Every job for a shared kernel and for a new one, starting at job `first`.
std::vector<std::string> emitAll(const Kernel &shared, size_t first = 0) {
  Kernel imported = valueOf(importTanh());
  std::vector<std::string> outputs(std::size(jobs));
  for (size_t step = 0; step < outputs.size(); ++step) {
    size_t index = (first + step) % outputs.size();
    const Job &job = jobs[index];
    outputs[index] =
        valueOf(emit(index % 2 ? imported : shared, job.format, job.target));
  }
  return outputs;
}

Kernel sigmoid() { return valueOf(buildKernel({"sigmoid"})); }

TEST(GoodGuest, EightThreadsGetTheBytesThatOneGets) {
  Kernel kernel = sigmoid();
  // The threads go first, so that they also race to set LLVM up.
  std::vector<std::future<std::vector<std::string>>> threads(8);
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::async(std::launch::async, emitAll, std::cref(kernel), i);
  for (auto &thread : threads)
    thread.wait();
  std::vector<std::string> alone = emitAll(kernel);
  for (auto &thread : threads)
    EXPECT_TRUE(thread.get() == alone);
}

TEST(GoodGuest, PrintsNothingOnSuccessOrFailure) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Kernel kernel = sigmoid();
  emitAll(kernel);
  Status failures[] = {
      compile(kernel, "gfx9999").status(),
      emit(kernel, Format::Hsaco, "wormhole").status(),
      compile(valueOf(buildKernel({"tanh", {{"dtype", "f16"}}})), "wormhole")
          .status(),
      loadKernel("/no/such/file.mlir").status(),
      readMlirKernel("func.func @f(", "f.mlir").status(),
      readMlirKernel("func.func @f() { return }", "f.mlir").status(),
      buildKernel({"expr", {{"body", "x +"}}}).status()};
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_THAT(failures, testing::Each(testing::Not(IsOk())));
}

TEST(GoodGuest, LeavesOptionsAndSignalHandlersAlone) {
  llvm::cl::opt<int> option("host-option", llvm::cl::init(1));
  option.addOccurrence(0, "host-option", "7");
  auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number : {SIGINT, SIGTERM, SIGSEGV, SIGPIPE, SIGCHLD, SIGALRM}) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  auto before = handlers();
  size_t optionCount = llvm::cl::getRegisteredOptions().size();

  emitAll(sigmoid());

  EXPECT_EQ(option, 7);
  EXPECT_EQ(option.getNumOccurrences(), 1);
  EXPECT_EQ(llvm::cl::getRegisteredOptions().size(), optionCount);
  EXPECT_EQ(handlers(), before);
  option.removeArgument();
}

TEST(GoodGuest, IgnoresAndKeepsTheHostsFloatSettings) {
  auto outputs = [] {
    Kernel kernel = valueOf(buildKernel(
        {"expr", {{"body", "softcap(x, 30) * 0.1 + 1e-40 * gelu(x)"}}}));
    std::vector<std::string> all = emitAll(kernel);
    all.push_back(valueOf(kernel.backward()).ir());
    all.push_back(valueOf(emit(kernel, Format::Source, "sm_90")));
    all.push_back(valueOf(emit(kernel, Format::Manifest, "wormhole")));
    all.push_back(valueOf(printSafetensors(
        {{"table",
          valueOf(buildRopeTable(valueOf(ropeConfigOf({})), ElementType::F32,
                                 RopePositions::first(9)))}})));
    return all;
  };
  std::vector<std::string> usual = outputs();
  constexpr unsigned flushes = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  for (int rounding : {FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(rounding);
    _mm_setcsr(_mm_getcsr() | flushes);
    bool isSame = outputs() == usual;
    bool isKept =
        std::fegetround() == rounding && (_mm_getcsr() & flushes) == flushes;
    std::fesetenv(FE_DFL_ENV);
    EXPECT_TRUE(isSame && isKept) << rounding;
  }
}

TEST(GoodGuest, TwoThousandCompilesDoNotGrowMemory) {
  auto compileMany = [](int count) {
    for (int i = 0; i < count; ++i) {
      // LLVM's back ends are slow, so most of the compiles are for the SFPU.
      const Job &job = jobs[i % 25 < 5 ? i % 25 : i % 2];
      // A new constant each time would fill any table that is never emptied.
      Result<Kernel> kernel =
          i % 101 == 0
              ? importTanh()
              : buildKernel({"expr", {{"body", "x + " + std::to_string(i)}}});
      valueOf(emit(valueOf(kernel), job.format, job.target));
    }
    struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  int64_t warm = compileMany(50);
  // The smallest leak in every SFPU compile, one 32-byte chunk, exceeds this.
  EXPECT_LT(compileMany(2000) - warm, 48 << 10);
}

} // namespace
