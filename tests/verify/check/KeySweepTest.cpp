// Library kernels with random combinations of keys all pass `check`.
// LANEWISE_RANDOM_KERNELS and LANEWISE_FIRST_SEED choose the seeds.

#include "tests/TestKernels.h"

#include <random>

using namespace lanewise;

namespace {
class KeySweep : public testing::TestWithParam<uint64_t> {
protected:
  template <typename T>
  T oneOf(const std::vector<T> &choices) {
    return choices[random() % choices.size()];
  }
  void maybe(unsigned oneIn, const std::vector<std::string> &keys) {
    if (random() % oneIn == 0)
      words += " " + oneOf(keys);
  }
  bool has(const std::string &pattern) const {
    return testing::Value(words, testing::ContainsRegex(pattern));
  }
  void chooseRopeKeys();
  void chooseActivationKeys();
  void chooseRowKeys();
  void expectToPass() const;

  std::mt19937_64 random{GetParam()};
  std::string target = oneOf<std::string>(
      {"cpu", "wormhole", "blackhole", "gfx942", "gfx950", "gfx1100", "sm_90"});
  std::string words;
};
} // namespace

void KeySweep::chooseRopeKeys() {
  maybe(2, {"pairing=adjacent"});
  maybe(2, {"head_dim=64", "head_dim=80 rotary_dim=20",
            "head_dim=96 rotary_dim=32 rotary_offset=64"});
  maybe(4, {"position_dtype=i32"});
  maybe(3, {"cos_sin=tensors"});
  maybe(3, {"batched=true"});
  maybe(2, {"in_place=false"});
  if (has("in_place") || !has("backward"))
    maybe(2, {"qk_norm=rms", "qk_norm=rms_plus_one"});
  if (!isSfpu(target) && !has("backward"))
    maybe(2, {"kv_cache=paged", "kv_cache=split cache_dtype=e4m3fn",
              "kv_cache=mla", "kv_cache=shuffled slot_dtype=i32",
              "kv_cache=shuffled cache_dtype=e4m3fnuz cache_scales=token"});
}

void KeySweep::chooseActivationKeys() {
  maybe(2, {"bias=true"});
  maybe(4, {"dropout=true", "dropout=true mask=true"});
  maybe(5, {"out_dtype=f32", "out_dtype=bf16"});
  if (!isSfpu(target) && !has("backward|out_dtype"))
    maybe(5, {"out_dtype=e4m3fn", "out_dtype=e5m2", "out_dtype=f16"});
  if (!isSfpu(target) && !has("backward|out_dtype"))
    maybe(2,
          {"quant=row", "quant=group out_dtype=int8",
           has("_norm|softmax") ? "quant=group group_size=64 scale_rounding=up"
                                : "quant=group group_size=48 scale_rounding=up",
           "quant=mx", "quant=mx out_dtype=e2m1 scale_rounding=even"});
  // An add_ kernel has its residual already, and the SFPU has no experts.
  if (!isSfpu(target) || !has("^add_"))
    maybe(5, {has("^add_") ? "experts=true" : "residual=true",
              isSfpu(target) ? "residual=true" : "experts=true"});
  if (has("_and_mul|swiglu"))
    maybe(2, {"gating=tensors", "gating=interleaved"});
  if (has("^leaky_relu"))
    maybe(1, {"slope=0", "slope=-2.5", "slope=1", "slope=0.2"});
  if (has("^elu"))
    maybe(1, {"alpha=0", "alpha=1.67", "alpha=-1"});
  if (has("^softcap"))
    maybe(1, {"cap=30", "cap=0.5", "cap=1"});
  if (has("^swiglu_clamped"))
    maybe(2, {"limit=10", "alpha=1", "limit=0.3 alpha=4"});
}

void KeySweep::chooseRowKeys() {
  maybe(2, {"save_reductions=true"});
  if (has("_norm")) {
    maybe(3, {"weight=plus_one", "weight=none"});
    maybe(4, {"eps=1e-12", "eps=0.1"});
    if (!has("weight=none"))
      maybe(3, {"weight_dtype=f32"});
  } else {
    maybe(4, {"softcap=30"});
  }
  if (!has("^cross_entropy"))
    return chooseActivationKeys();
  maybe(2, {"label_smoothing=0.1", "label_smoothing=1"});
  maybe(3, {"label_dtype=i32"});
  maybe(3, {"ignore_index=-1", "ignore_index=0"});
}

void KeySweep::expectToPass() const {
  Result<CheckReport> report =
      checkKernel(valueOf(kernelFrom(words)), target,
                  {.samples = wantsLargeTests() ? 1U << 16 : 1U << 14});
  // Dst holds eight f32 tiles, which a few of these kernels exceed.
  if (!isSfpu(target) || !testing::Value(report, FailsWith("tiles")))
    EXPECT_THAT(report, PassesCheck()) << words << " --target " << target;
}

TEST_P(KeySweep, RowKernelsPassCheck) {
  do
    words = oneOf(libraryKernels()).name;
  while (!reducesRows(words));
  maybe(2, {"dtype=f32", isSfpu(target) ? "dtype=f32" : "dtype=f16"});
  maybe(2, {"backward=true"});
  maybe(5, {"aligned=true"});
  chooseRowKeys();
  expectToPass();
}

TEST_P(KeySweep, PassesCheck) {
  do
    words = oneOf(libraryKernels()).name;
  while (has("^expr|^dropout|_via_exp2") || reducesRows(words));
  maybe(2, {"dtype=f32", isSfpu(target) ? "dtype=f32" : "dtype=f16"});
  maybe(2, {"backward=true"});
  maybe(5, {"assume_finite=true"});
  maybe(5, {"aligned=true"});
  has("^rope") ? chooseRopeKeys() : chooseActivationKeys();
  expectToPass();
}

INSTANTIATE_TEST_SUITE_P(Seed, KeySweep, randomSeeds(),
                         testing::PrintToStringParamName());

// Flushing, overflow and corners are the reference's to allow for.
TEST(CheckVerdict, PassesRightKernels) {
  for (auto [words, target] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"silu_and_mul bias=true dtype=f32", "wormhole"},
           {"relu bias=true backward=true", "wormhole"},
           {"silu_and_mul bias=true backward=true", "blackhole"},
           {"swiglu_clamped dtype=f16 backward=true", "gfx942"},
           {"quick_gelu backward=true", "sm_90"},
           {"leaky_relu slope=0", "cpu"},
           {"expr body=a*b*c", "cpu"}})
    EXPECT_THAT(checkKernel(valueOf(kernelFrom(words)), target), PassesCheck())
        << words;
}

TEST(CheckVerdict, CountsOverflowAndCancellationApart) {
  CheckReport report =
      valueOf(checkKernel(valueOf(kernelFrom("expr body=x*c+y*s")), "cpu"));
  EXPECT_LT(report.ulps.worstError, 1);
  EXPECT_GT(report.overflows.count, 0U);
}

// As a backward kernel that multiplies by a mask would be.
TEST(CheckVerdict, FailsAGradientThatIsNotCutOff) {
  Kernel backward =
      valueOf(kernelFrom("expr body=sqrt(relu(x)) backward=true"));
  Runner runner = valueOf(Runner::load(backward, "cpu"));
  ASSERT_THAT(checkKernel(backward, runner), PassesCheck());
  Kernel wrong = valueOf(kernelFrom(
      "expr inputs=x,dy output=dx body=dy*(x>0)*0.5*rsqrt(relu(x))"));
  runner.executable() =
      std::move(valueOf(Runner::load(wrong, "cpu")).executable());
  EXPECT_TRUE(valueOf(checkKernel(backward, runner))
                  .faults.contains(CheckFault::UnexpectedNan));
}
