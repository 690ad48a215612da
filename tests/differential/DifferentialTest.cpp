// Random kernels against their intervals, their unscheduled SFPU code, and
// themselves built in another order. LANEWISE_RANDOM_KERNELS and
// LANEWISE_FIRST_SEED choose the seeds.

#include "lanewise/emit/Compile.h"
#include "tests/TestKernels.h"
#include "tests/differential/RandomKernel.h"
#include "tests/differential/Unscheduled.h"
#include "verify/check/Gradients.h"
#include "verify/check/Measure.h"
#include "verify/check/Samples.h"

using namespace lanewise;
using namespace lanewise::check;

/// A scalar that only dead nodes use is no argument of the kernel.
static PlainBody withDeadNodesZeroed(PlainBody body) {
  std::vector<bool> isLive(body.size());
  for (size_t index = body.size(); index-- > 0;) {
    if (!isLive[index] && body[index].kind != OpKind::Store)
      body[index] = {OpKind::Constant};
    for (size_t operand : body[index].operands)
      isLive[operand] = true;
  }
  return body;
}

/// A random body may be NaN or undecided everywhere, so here its intervals
/// alone judge it. RandomKernelIntervals shows that they are narrow enough.
static Result<CheckReport> measureByIntervals(const Reference &reference,
                                              Runner &runner,
                                              Grouping grouping = {},
                                              const Saved &saved = {}) {
  LW_ASSIGN(CheckReport report, measure(reference, runner, {.samples = 512},
                                        NanPolicy::Excuse, grouping, saved));
  report.faults.erase(CheckFault::Unmeasured);
  return report;
}

static Result<CheckReport> judge(const PlainBody &body, Runner &runner) {
  TargetFamily family = runner.target().family;
  return measureByIntervals(bodyReference(withDeadNodesZeroed(body), family),
                            runner,
                            findGrouping(body, runner.signature(), family));
}

/// The simulator stops at a hazard, so a run that ends has none.
static void expectUnscheduledBits(const Kernel &kernel, Runner runner,
                                  uint64_t seed) {
  auto unscheduled =
      valueOf(tensix::loadUnscheduled(kernel, runner.target().name));
  for (auto values : {Trial::Values::Ordinary, Trial::Values::Edges}) {
    Trial trial = {values, 32, 32, seed, 1};
    TensorMap inputs = sampleTensors(runner.signature(), trial);
    Settings settings = sampleScalars(runner.signature(), trial, {});
    TensorMap fromWords = valueOf(runner.run(inputs, settings));
    std::swap(runner.executable(), unscheduled);
    EXPECT_TRUE(valueOf(runner.run(inputs, settings)) == fromWords)
        << "the words differ from the code before allocation";
    std::swap(runner.executable(), unscheduled);
  }
}

namespace {
class RandomKernels : public testing::TestWithParam<uint64_t> {
protected:
  void TearDown() override {
    if (HasFailure())
      std::cout << kernel.ir();
  }

  Runner expectWithinIntervals(const std::string &target) {
    Runner runner = valueOf(Runner::load(kernel, target));
    EXPECT_THAT(judge(random.body, runner), PassesCheck());
    return runner;
  }

  /// The true gradient comes from the generator's own list of ops.
  void expectTrueGradients(const GradientOptions &options) {
    Kernel backward = valueOf(kernel.backward(options));
    const char *targets[] = {"cpu", "gfx942", "cpu", "sm_90"};
    Runner runner = valueOf(Runner::load(backward, targets[GetParam() % 4]));
    TargetFamily family = runner.target().family;
    const Signature &signature = runner.signature();
    Saved saved = findSaved(valueOf(readPlainBody(kernel)), kernel.signature(),
                            signature, family);
    PlainBody steps = valueOf(readPlainBody(backward));
    allowForSaving(steps, signature, saved);
    Reference reference = gradientReference(
        withDeadNodesZeroed(random.body), kernel.signature(),
        saved.extend(signature), bodyReference(steps, family), family);
    EXPECT_THAT(measureByIntervals(reference, runner,
                                   findGrouping(random.body, signature, family),
                                   saved),
                PassesCheck());
  }

  RandomKernel random = RandomKernel::generate(GetParam());
  Kernel kernel = valueOf(random.build());
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Seed, RandomKernels, randomSeeds(),
                         testing::PrintToStringParamName());

TEST_P(RandomKernels, Wormhole) {
  expectUnscheduledBits(kernel, expectWithinIntervals("wormhole"), GetParam());
}
TEST_P(RandomKernels, Blackhole) {
  expectUnscheduledBits(kernel, expectWithinIntervals("blackhole"), GetParam());
}

// These have no bound, but their lookups need fixed registers.
TEST_P(RandomKernels, SfpuFast) {
  random.options.accuracy = Accuracy::Fast;
  kernel = valueOf(random.build());
  const char *chip = GetParam() % 2 ? "wormhole" : "blackhole";
  expectUnscheduledBits(kernel, valueOf(Runner::load(kernel, chip)),
                        GetParam());
}
TEST_P(RandomKernels, Cpu) { expectWithinIntervals("cpu"); }

TEST_P(RandomKernels, Amd) {
  const char *chips[] = {"gfx942", "gfx90a", "gfx950", "gfx1100", "gfx1201"};
  expectWithinIntervals(chips[GetParam() % std::size(chips)]);
}

TEST_P(RandomKernels, ReductionsAndScatters) {
  random = RandomKernel::generateShared(GetParam(), /*isForSfpu=*/false);
  kernel = valueOf(random.build());
  const char *targets[] = {"cpu", "gfx942", "sm_90", "gfx1201"};
  expectWithinIntervals(targets[GetParam() % std::size(targets)]);
}

TEST_P(RandomKernels, SfpuReductions) {
  random = RandomKernel::generateShared(GetParam(), /*isForSfpu=*/true);
  kernel = valueOf(random.build());
  const char *chip = GetParam() % 2 ? "wormhole" : "blackhole";
  // Dst does not hold every such kernel's spans.
  if (!testing::Value(Runner::load(kernel, chip), FailsWith("tiles")))
    expectWithinIntervals(chip);
}

using RandomRows = RandomKernels;
INSTANTIATE_TEST_SUITE_P(Seed, RandomRows, randomSeeds(5),
                         testing::PrintToStringParamName());

TEST_P(RandomRows, SumsAcrossRows) {
  random = RandomKernel::generateRows(GetParam());
  kernel = valueOf(random.build());
  const char *targets[] = {"cpu", "gfx942", "sm_90"};
  expectWithinIntervals(targets[GetParam() % std::size(targets)]);
}

TEST_P(RandomKernels, Backward) {
  random = RandomKernel::generate(GetParam(), /*isDifferentiable=*/true);
  kernel = valueOf(random.build());
  expectTrueGradients({});
}

TEST_P(RandomRows, Backward) {
  random = RandomKernel::generateRows(GetParam());
  kernel = valueOf(random.build());
  if (GetParam() % 3 == 0)
    kernel = valueOf(kernel.savingReductions());
  GradientOptions options;
  for (const View &view : random.views)
    if (view.isRead() && isFloat(view.type) && &view != random.views.data())
      options.summed.push_back(view.name);
  expectTrueGradients(options);
}

// Compilation starts from the text, so the same text gives the same code.
TEST_P(RandomKernels, BuildOrder) {
  for (uint64_t shuffle : {1, 2})
    EXPECT_EQ(valueOf(random.build(shuffle)).ir(), kernel.ir());
}

// gelu's constants fill the registers, which makes an immediate the cheapest.
TEST(SfpuAllocation, KeepsTheSignOfASumsNaN) {
  for (std::string body :
       {"min(gelu(x),y)+inf", "copysign(gelu(x)*0*y,y)+nan"}) {
    SCOPED_TRACE(body);
    Kernel kernel = valueOf(kernelFrom("expr dtype=f32 body=" + body));
    expectUnscheduledBits(kernel, valueOf(Runner::load(kernel, "wormhole")), 0);
  }
}

// Intervals that had grown to cover everything would pass any kernel.
TEST(RandomKernelIntervals, CatchAnErrorOfTwoPercent) {
  int caught = 0, kernels = 40;
  for (int seed = 0; seed < kernels; ++seed) {
    RandomKernel random = RandomKernel::generate(seed);
    Runner runner = valueOf(Runner::load(valueOf(random.build()), "blackhole"));
    PlainBody wrong = random.body;
    PlainOp store = wrong.back();
    wrong.back() = {OpKind::Constant, {}, 1.02};
    wrong.push_back({OpKind::Mul, {store.operands[0], wrong.size() - 1}});
    wrong.push_back({OpKind::Store, {wrong.size() - 1}, store.immediate});
    caught += !valueOf(judge(wrong, runner)).passed();
  }
  EXPECT_GE(caught, kernels * 9 / 10);
}
