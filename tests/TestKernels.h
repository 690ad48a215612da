// What the tests that run kernels have in common.

#ifndef LANEWISE_TESTS_TESTKERNELS_H
#define LANEWISE_TESTS_TESTKERNELS_H

#include "lanewise/verify/check/Check.h"
#include "tests/NamedLaunch.h"
#include "tests/StatusMatchers.h"

namespace lanewise {

/// From the words of a command line: "silu dtype=f32".
Result<Kernel> kernelFrom(const std::string &words);

/// Runs `kernelFrom(words)`. An error throws.
TensorMap runWords(const std::string &words, std::string_view target,
                   TensorMap inputs, const Settings &settings = {});

Tensor filledTensor(ElementType type, Shape shape, double value);

std::vector<std::string> distinctTargets();
bool isSfpu(std::string_view target);
/// Whether the library's kernel of that name reduces over a row.
bool reducesRows(const std::string &name);

/// LANEWISE_LARGE_TESTS=1 turns on the tests that take many seconds or GiB.
bool wantsLargeTests();

/// LANEWISE_RANDOM_KERNELS seeds, from LANEWISE_FIRST_SEED on. A slow test
/// takes a larger `step` through them.
testing::internal::ParamGenerator<uint64_t> randomSeeds(uint64_t step = 1);

/// A fixture whose tests run once for each of the distinct targets.
class OnEachTarget : public testing::TestWithParam<std::string> {
protected:
  const std::string &target() const { return GetParam(); }
};

// NOLINTBEGIN: GoogleMock's macro chooses the names.
/// A Result<CheckReport> that passed.
MATCHER(PassesCheck, "") {
  if (arg.ok())
    *result_listener << "\n" << printCheckText(*arg);
  return arg.ok() && arg->passed();
}
// NOLINTEND

} // namespace lanewise

#define LW_ON_EACH_TARGET(Fixture)                                             \
  INSTANTIATE_TEST_SUITE_P(, Fixture, testing::ValuesIn(distinctTargets()),    \
                           [](const auto &info) { return info.param; })

#endif // LANEWISE_TESTS_TESTKERNELS_H
