// How long Lanewise takes to compile. docs/performance.md has the results.

#include "lanewise/builders/Builder.h"
#include "lanewise/emit/Compile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <fstream>
#include <malloc.h>

using namespace lanewise;

static Result<std::string> emitSpec(const Spec &spec, Format format,
                                    const char *target) {
  LW_ASSIGN(Kernel kernel, buildKernel(spec));
  return emit(kernel, format, target);
}

/// Each repetition goes the whole way from the spec: nothing is cached.
static void fromSpec(benchmark::State &state, const Spec &spec, Format format,
                     const char *target) {
  if (auto warmUp = emitSpec(spec, format, target); !warmUp.ok())
    state.SkipWithError(warmUp.status().message().c_str());
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(emitSpec(spec, format, target));
}

/// Each repetition is a new process. Its own CPU time is a counter.
static void wholeProcess(benchmark::State &state,
                         const std::vector<std::string> &command) {
  llvm::SmallString<128> output;
  if (llvm::sys::fs::createTemporaryFile("lanewise", "hsaco", output))
    state.SkipWithError("cannot create a temporary file");
  llvm::FileRemover remover(output);
  std::vector<llvm::StringRef> words(command.begin(), command.end());
  words.insert(words.end(), {"-o", output});
  double cpuSeconds = 0;
  for ([[maybe_unused]] auto _ : state) {
    std::optional<llvm::sys::ProcessStatistics> used;
    if (llvm::sys::ExecuteAndWait(words[0], words, std::nullopt, {}, 0, 0,
                                  nullptr, nullptr, &used) != 0 ||
        !used) {
      state.SkipWithError("the command failed");
      break;
    }
    cpuSeconds += std::chrono::duration<double>(used->TotalTime).count();
  }
  state.counters["process_cpu"] = {cpuSeconds,
                                   benchmark::Counter::kAvgIterations};
}

static std::vector<std::string> hipCommand() {
  const char *variable = std::getenv("ROCM_PATH");
  std::string rocm = variable ? variable : "/opt/rocm";
  return {CLANG_COMMAND, "-xhip", "-O3", "-c", "--offload-arch=gfx942",
          "--offload-device-only", "--no-gpu-bundle-output",
          "--rocm-path=" + rocm, "-isystem" + rocm + "/include",
          // HIP 6's headers need it, and clang 22 no longer defines it.
          "-D__AMDGCN_WAVEFRONT_SIZE=64", HIP_KERNEL};
}

/// A graph as deep as it is large, in which every value is used twice.
static Result<Kernel> buildLadder(int64_t ops) {
  Builder b("ladder");
  ViewRef x = b.input("x"), y = b.output("y");
  Value left = b.load(x), right = b.exp(left);
  for (int64_t i = 0; i < ops; i += 2) {
    Value sum = b.add(left, right);
    right = b.mul(left, right);
    left = sum;
  }
  b.store(y, b.sub(left, right));
  return b.finish();
}

/// A size in bytes from /proc/self/status.
static double processMemory(std::string_view field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == field)
      status >> kibibytes;
  return 1024 * kibibytes;
}

static void buildOrderPrint(benchmark::State &state) {
  if (Result<Kernel> warmUp = buildLadder(2); !warmUp.ok())
    state.SkipWithError(warmUp.status().message().c_str());
  // Gives free pages back, and resets the peak, so that earlier work is hidden.
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  double before = processMemory("VmRSS:");
  for ([[maybe_unused]] auto _ : state)
    if (!buildLadder(state.range()).ok()) {
      state.SkipWithError("the kernel was refused");
      break;
    }
  state.counters["peak_bytes"] = processMemory("VmHWM:") - before;
}

/// Other work on the machine only adds time, so the least is reported too.
static void report(benchmark::internal::Benchmark *benchmark) {
  benchmark->Unit(benchmark::kMillisecond)
      ->ComputeStatistics("least", [](const std::vector<double> &values) {
        return std::ranges::min(values);
      });
}

[[maybe_unused]] static const bool registered = [] {
  auto add = [](const char *label, const Spec &spec, Format format,
                const char *chip) {
    std::string name = llvm::join_items('/', nameOf(format), chip, label);
    benchmark::RegisterBenchmark(name.c_str(), fromSpec, spec, format, chip)
        ->Apply(report);
  };
  for (const char *kernel : {"sigmoid", "tanh", "gelu", "silu_and_mul",
                             "gelu_tanh_and_mul", "rope", "dropout"})
    for (auto [format, chip] : {std::pair(Format::Object, "gfx942"),
                                {Format::Words, "wormhole"},
                                {Format::Words, "blackhole"}})
      add(kernel, Spec{kernel}, format, chip);

  for (auto [chip, fp8] :
       {std::pair("gfx942", "e4m3fnuz"), {"gfx950", "e4m3fn"}}) {
    auto quantized = [](const char *scale, const char *type) {
      return Spec{"silu_and_mul", {{"quant", scale}, {"out_dtype", type}}};
    };
    for (const auto &[label, spec] :
         {std::pair("swiglu_fp8_group", quantized("group", fp8)),
          {"swiglu_fp8_row", quantized("row", fp8)},
          {"swiglu_mxfp4", quantized("mx", "e2m1")},
          {"rope_cache", {"rope", {{"kv_cache", "paged"}}}},
          {"norm_rope_cache",
           {"rope", {{"kv_cache", "paged"}, {"qk_norm", "rms"}}}}})
      add(label, spec, Format::Object, chip);
  }
  return true;
}();

BENCHMARK_CAPTURE(wholeProcess, lanewise,
                  {LANEWISE_COMMAND, "emit", "silu_and_mul", "--target=gfx942",
                   "--emit=hsaco"})
    ->UseRealTime()
    ->Apply(report);
BENCHMARK_CAPTURE(wholeProcess, clang, hipCommand())
    ->UseRealTime()
    ->Apply(report);
BENCHMARK(buildOrderPrint)->Arg(10'000)->Arg(100'000)->Apply(report);
