#include "tests/TestKernels.h"

#include <cstdlib>
#include <cstring>
#include <sstream>

using namespace lanewise;

Result<Kernel> lanewise::kernelFrom(const std::string &words) {
  std::istringstream stream(words);
  Spec spec;
  stream >> spec.kernel;
  for (std::string word; stream >> word;)
    spec.keys[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  return buildKernel(spec);
}

TensorMap lanewise::runWords(const std::string &words, std::string_view target,
                             TensorMap inputs, const Settings &settings) {
  return valueOf(runKernel(valueOf(kernelFrom(words)), target,
                           std::move(inputs), settings));
}

Tensor lanewise::filledTensor(ElementType type, Shape shape, double value) {
  Tensor tensor(type, std::move(shape), {value});
  std::span<std::byte> bytes = tensor.bytes();
  for (size_t done = byteSize(type); done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(),
                std::min(done, bytes.size() - done));
  return tensor;
}

// Each other chip gets the LLVM IR of one of these, and so its results.
// tests/targets/ChipsTest.cpp holds them to that.
std::vector<std::string> lanewise::distinctTargets() {
  return {"gfx90a",  "gfx942",   "gfx950",    "gfx1100", "gfx1201",
          "gfx1250", "wormhole", "blackhole", "sm_80",   "sm_89",
          "sm_90",   "sm_100",   "cpu"};
}

bool lanewise::isSfpu(std::string_view target) {
  return valueOf(findTarget(target)).family == TargetFamily::Tensix;
}

bool lanewise::reducesRows(const std::string &name) {
  return name != "expr" && valueOf(buildKernel({name})).signature().reduces;
}

bool lanewise::wantsLargeTests() {
  const char *value = std::getenv("LANEWISE_LARGE_TESTS");
  return value && std::string_view(value) == "1";
}

static uint64_t fromEnvironment(const char *name, uint64_t fallback) {
  const char *text = std::getenv(name);
  return text ? std::stoull(text) : fallback;
}

testing::internal::ParamGenerator<uint64_t>
lanewise::randomSeeds(uint64_t step) {
  uint64_t first = fromEnvironment("LANEWISE_FIRST_SEED", 0);
  return testing::Range(first,
                        first + fromEnvironment("LANEWISE_RANDOM_KERNELS",
                                                wantsLargeTests() ? 200 : 30),
                        step);
}
