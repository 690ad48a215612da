// The numerical contract, over the library, its options and the targets.

#include "tests/TestKernels.h"

using namespace lanewise;
using Names = std::vector<std::string>;

/// The cpu, or one chip of a vendor. Each kernel gets all four kinds, and the
/// chips take turns. The large tests try them all.
static Names targetsFor(const std::string &words) {
  if (wantsLargeTests())
    return distinctTargets();
  size_t turn = 0;
  for (char letter : words)
    turn += letter;
  std::map<TargetFamily, Names> chips;
  for (const std::string &name : distinctTargets())
    chips[valueOf(findTarget(name)).family].push_back(name);
  Names chosen;
  for (const auto &[family, names] : chips)
    chosen.push_back(names[turn % names.size()]);
  return chosen;
}

static void expectContract(const std::string &words,
                           const CheckOptions &options) {
  Kernel kernel = valueOf(kernelFrom(words));
  bool needsSfpu = words.find("rng=hardware") != std::string::npos;
  bool isBeyondSfpu =
      testing::Value(words, testing::ContainsRegex("=f16|=e4m3|=e5m2|philox"));
  for (const std::string &target : targetsFor(words)) {
    Result<CheckReport> report = checkKernel(kernel, target, options);
    if (isSfpu(target) ? isBeyondSfpu : needsSfpu)
      EXPECT_EQ(report.status().code(), StatusCode::Unsupported)
          << words << " on " << target << ": " << report.status().message();
    else
      EXPECT_THAT(report, PassesCheck()) << words << " on " << target;
  }
}

static Names kernelsWhere(bool isGated, const std::string &keys) {
  Names all;
  for (const LibraryKernel &kernel : libraryKernels())
    if (!testing::Value(kernel.name,
                        testing::ContainsRegex("^expr|^rope|_via_exp2$")) &&
        !reducesRows(kernel.name) &&
        isGated == testing::Value(kernel.name,
                                  testing::ContainsRegex("_and_mul|swiglu")))
      all.push_back(kernel.name + keys);
  return all;
}

static std::string nameTest(const testing::TestParamInfo<std::string> &info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](char c) { return !std::isalnum(c); }, '_');
  return name;
}

using EveryInput = testing::TestWithParam<std::string>;
TEST_P(EveryInput, KeepsTheContract) {
  expectContract(GetParam(), {.samples = 1 << 16});
}

using Sampled = testing::TestWithParam<std::string>;
TEST_P(Sampled, KeepsTheContract) {
  expectContract(GetParam(), {.samples = 1 << 13});
}

INSTANTIATE_TEST_SUITE_P(Bf16, EveryInput,
                         testing::ValuesIn(kernelsWhere(false, "")), nameTest);
INSTANTIATE_TEST_SUITE_P(
    Options, EveryInput,
    testing::Values("sigmoid_via_exp2", "exp dtype=f16", "tanh dtype=f16",
                    "gelu dtype=f16",
                    "sigmoid assume_finite=true replay_slots=32 aligned=true",
                    "gelu_tanh assume_finite=true replay_slots=32 aligned=true",
                    "silu assume_finite=true", "gelu assume_finite=true",
                    "exp assume_finite=true", "tanh assume_finite=true",
                    "silu dst_mode=fp32", "gelu dst_mode=fp32",
                    "sigmoid accuracy=fast", "tanh accuracy=fast"),
    nameTest);

INSTANTIATE_TEST_SUITE_P(F32, Sampled,
                         testing::ValuesIn(kernelsWhere(false, " dtype=f32")),
                         nameTest);
INSTANTIATE_TEST_SUITE_P(Gated, Sampled,
                         testing::ValuesIn(kernelsWhere(true, "")), nameTest);
INSTANTIATE_TEST_SUITE_P(
    Backward, Sampled,
    testing::ValuesIn(kernelsWhere(false, " backward=true dtype=f32")),
    nameTest);
INSTANTIATE_TEST_SUITE_P(
    Options, Sampled,
    testing::Values(
        "sigmoid_via_exp2 dtype=f32", "sigmoid_via_exp2 dtype=f16",
        "silu_and_mul gating=tensors bias=true dtype=f32",
        "gelu_and_mul gating=interleaved dtype=f16",
        "gelu_tanh_and_mul aligned=true out_dtype=f32",
        "silu_and_mul out_dtype=e4m3fn", "relu2 out_dtype=e4m3fnuz",
        "exp dtype=f32 out_dtype=e5m2", "gelu bias=true dropout=true",
        "silu_and_mul dropout=true rng=philox mask=true", "dropout mask=true",
        "dropout rng=hardware", "leaky_relu slope=-2.5", "elu alpha=1.67",
        "softcap cap=30", "silu_and_mul backward=true",
        "gelu_and_mul backward=true gating=tensors dropout=true",
        "swiglu_clamped backward=true gating=interleaved bias=true"),
    nameTest);
INSTANTIATE_TEST_SUITE_P(
    Rope, Sampled,
    testing::Values(
        "rope", "rope dtype=f32 pairing=adjacent head_dim=64 aligned=true",
        "rope dtype=f16 head_dim=80 rotary_dim=20 position_dtype=i32",
        "rope rounding=staged", "rope rounding=staged pairing=adjacent",
        "rope head_dim=33 rotary_dim=6 rotary_offset=5 backward=true",
        "rope mrope_section=16,24,24 table_dtype=f32"),
    nameTest);
INSTANTIATE_TEST_SUITE_P(
    Expression, Sampled,
    testing::Values("expr body=x*sigmoid(1.702*x)", "expr body=1-tanh(x)",
                    "expr body=min(copysign(3,a),-b)",
                    "expr body=select(a>b,exp(a)*s,b/s) scalars=s=0.75"),
    nameTest);

// These are defined by their steps, which overflow to infinity times zero.
TEST(StepKernels, HaveTheirNaNsReported) {
  for (const char *words : {"tanh_via_exp2", "sigmoid_via_exp2 backward=true"})
    for (const std::string &target : targetsFor(words))
      EXPECT_THAT(valueOf(checkKernel(valueOf(kernelFrom(words)), target,
                                      {.samples = 1 << 10}))
                      .faults,
                  testing::ElementsAre(testing::Key(CheckFault::UnexpectedNan)))
          << words << " on " << target;
}
