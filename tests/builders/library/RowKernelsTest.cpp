// The kernels that reduce rows: the shape of their gradients, their special
// values, and what `check` makes of them.

#include "lanewise/emit/Compile.h"
#include "tests/TestKernels.h"
#include "verify/check/PlainBody.h"
#include "verify/check/Views.h"

#include <cmath>
#include <random>

using namespace lanewise;
using namespace lanewise::check;
using enum ElementType;
using testing::ElementsAre;
using testing::IsNan;
using testing::Pair;

namespace {
/// What a body costs.
struct Work {
  /// The number of reductions in each round. A count is none.
  std::vector<int> rounds;
  /// The steps that each column takes, apart from loads and stores.
  int steps = 0;
  int divisions = 0;
};
} // namespace

static Work measureWork(const std::string &words) {
  Kernel kernel = valueOf(kernelFrom(words));
  PlainBody body = valueOf(readPlainBody(kernel));
  Work work;
  std::vector<size_t> rounds;
  std::vector<bool> varies;
  for (const PlainOp &node : body) {
    size_t round = 0;
    bool isOwn = node.kind == OpKind::ColumnIndex;
    for (size_t operand : node.operands) {
      round = std::max(round, rounds[operand]);
      isOwn |= varies[operand];
    }
    if (node.isReduction() && isOwn) {
      work.rounds.resize(std::max(work.rounds.size(), ++round));
      ++work.rounds[round - 1];
    }
    work.steps += isOwn && !node.isStore() && node.kind != OpKind::Tolerate;
    work.divisions +=
        isOwn && (node.kind == OpKind::Div || node.kind == OpKind::Rcp);
    if (node.kind == OpKind::Load)
      isOwn = hasColumns(kernel.signature().views[size_t(node.immediate) / 2]);
    rounds.push_back(round);
    varies.push_back(isOwn && !node.isReduction());
  }
  return work;
}

static std::vector<std::string> namesOfViews(const std::string &words) {
  std::vector<std::string> names;
  Kernel kernel = valueOf(kernelFrom(words));
  for (const View &view : kernel.signature().views)
    names.push_back(view.name);
  return names;
}

static std::vector<double> valuesOf(const Tensor &tensor) {
  std::vector<double> values(tensor.size());
  for (size_t index = 0; index < tensor.size(); ++index)
    values[index] = tensor.get(index);
  return values;
}

TEST(RowKernels, GradientsTakeTheTextbooksSums) {
  struct Case {
    const char *words;
    std::vector<int> rounds, roundsIfSaved;
    int mostSteps;
  };
  for (const auto &[words, rounds, roundsIfSaved, mostSteps] :
       std::vector<Case>{
           {"rms_norm", {2}, {1}, 10},
           {"expr body=x/sqrt(mean(x*x)+1e-6)*w per_column=w", {2}, {1}, 10},
           {"layer_norm", {2, 2}, {2}, 14},
           {"expr body=(x-mean(x))*rsqrt(var(x)+1e-5)*(1+s)+t summed=s,t",
            {2, 2},
            {2},
            15},
           {"softmax", {1, 2}, {1}, 9},
           {"expr body=e=exp(x-row_max(x));e/sum(e)", {1, 2}, {1}, 9},
           {"log_softmax", {2, 1}, {1}, 7},
           {"expr body=d=x-row_max(x);d-log(sum(exp(d)))", {2, 1}, {1}, 7},
           {"cross_entropy", {1, 1}, {}, 10},
           {"expr body=logsumexp(x)-sum(column()==t?x:0) per_row=t types=t:i64",
            {1, 1},
            {},
            10},
           {"rope qk_norm=rms in_place=false summed=q_weight", {2}, {2}, 27}}) {
    SCOPED_TRACE(words);
    std::string backward = words + std::string(" backward=true");
    Work work = measureWork(backward);
    EXPECT_EQ(work.rounds, rounds);
    EXPECT_LE(work.steps, mostSteps);
    EXPECT_EQ(work.divisions, 0);
    EXPECT_EQ(measureWork(backward + " save_reductions=true").rounds,
              roundsIfSaved);
  }
}

TEST(RowKernels, TakeTheirTensorsInOrder) {
  EXPECT_THAT(namesOfViews("add_layer_norm"),
              ElementsAre("x", "residual", "weight", "bias", "y", "sum"));
  EXPECT_THAT(namesOfViews("layer_norm weight=none"), ElementsAre("x", "y"));
  EXPECT_THAT(namesOfViews("cross_entropy"),
              ElementsAre("x", "labels", "loss"));
  EXPECT_THAT(namesOfViews("layer_norm backward=true"),
              ElementsAre("x", "weight", "dy", "dx", "dweight", "dbias"));
  EXPECT_THAT(namesOfViews("add_rms_norm backward=true save_reductions=true"),
              ElementsAre("weight", "sum", "saved0", "dy", "dsum", "dx",
                          "dresidual", "dweight"));
}

TEST(RowKernels, SumTheWeightsGradientsUnlessTold) {
  Kernel forward = valueOf(kernelFrom("layer_norm"));
  Kernel backward = valueOf(forward.backward({.unreduced = {"bias"}}));
  const Signature &signature = backward.signature();
  EXPECT_TRUE(signature.findView("dweight")->summed);
  EXPECT_EQ(signature.findView("dweight")->indexing, Indexing::Column);
  EXPECT_FALSE(signature.findView("dbias")->summed);
  EXPECT_EQ(signature.findView("dbias")->indexing, Indexing::Element);
  EXPECT_THAT(backward.warnings(), testing::IsEmpty());
}

TEST(RowKernels, NameTheGradientsThatRepeatOthers) {
  auto repeatedBy = [](const std::string &words) {
    return valueOf(kernelFrom(words)).signature().repeatedOutputs;
  };
  EXPECT_THAT(repeatedBy("add_rms_norm backward=true"),
              ElementsAre(Pair("dresidual", "dx")));
  EXPECT_THAT(repeatedBy("expr body=x+2*r backward=true"),
              ElementsAre(Pair("dx", "dy")));
  EXPECT_THAT(repeatedBy("expr body=x+r types=x:f32,r:f16 backward=true"),
              testing::IsEmpty());
}

TEST(RowKernels, KeysThatDoNotFitAreRefused) {
  for (auto [words, cause] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"add_rms_norm residual=true", "before the norm"},
           {"rms_norm weight=none weight_dtype=f32", "needs a weight"},
           {"rms_norm summed=weight", "needs backward=true"},
           {"rms_norm backward=true summed=weight gradients=weight",
            "both gradients and summed"},
           {"rms_norm backward=true summed=gain", "'gain'"},
           {"rope backward=true summed=table", "can be summed"},
           {"cross_entropy label_smoothing=2", "from 0 to 1"},
           {"softmax softcap=1e-9", "at least 0.001"},
           {"expr body=x types=x", "such as mask:bool"},
           {"expr body=x types=x:f32,x:f16", "two types"},
           {"expr body=x types=z:f32", "'z' is in types"},
           {"expr body=x types=y:f16 quant=row", "a type of its own"},
           {"expr body=x halves=x", "x_0 or x_1"},
           {"expr body=x per_column=y", "summed"},
           {"expr body=x summed_outputs=x", "can be summed"},
           {"expr body=column(x)", "takes 0 arguments"}})
    EXPECT_THAT(kernelFrom(words), FailsWith(cause)) << words;
}

TEST(RowKernels, OtherFormatsRefuseWhatTheyLackByName) {
  for (auto [words, cause] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"expr body=x*column()", "lw.column"},
           {"gelu bias=true backward=true summed=bias", "summed"}}) {
    Kernel kernel = valueOf(kernelFrom(words));
    EXPECT_THAT(emit(kernel, Format::Source, "sm_90"), FailsWith(cause));
  }
}

namespace {
class RowKernelsOn : public testing::TestWithParam<const char *> {};
} // namespace

INSTANTIATE_TEST_SUITE_P(, RowKernelsOn,
                         testing::Values("cpu", "gfx942", "sm_90"),
                         [](const auto &info) { return info.param; });

TEST_P(RowKernelsOn, SoftmaxIsFiniteAndMasksExactly) {
  // Whole blocks of threads meet nothing but -infinity before the first number.
  constexpr int64_t width = 70001;
  Tensor x = filledTensor(BF16, {2, width}, -INFINITY);
  x.set(width - 2, -3e38);
  x.set(width - 1, -3e38);
  x.set(width, -3e38);
  x.set(width + 9, 3e38);
  std::vector<double> expected(2 * width);
  expected[width - 2] = expected[width - 1] = 0.5;
  expected[width + 9] = 1;
  EXPECT_TRUE(valuesOf(runWords("softmax", GetParam(), {{"x", x}}).at("y")) ==
              expected);
}

TEST_P(RowKernelsOn, SoftmaxKeepsTheLastBitsOfItsTail) {
  // Their difference lies halfway between two floats.
  Tensor x(F32, {2}, {1 + 0x1p-18, -70});
  double share = std::exp(-71 - 0x1p-18);
  EXPECT_THAT(
      valuesOf(runWords("softmax dtype=f32", GetParam(), {{"x", x}}).at("y")),
      ElementsAre(1, testing::DoubleNear(share, share * 0x1p-21)));
}

TEST_P(RowKernelsOn, ASmoothedLossOverflowsOnlyIfItIsTooLarge) {
  TensorMap inputs = {{"x", Tensor(F32, {1, 3}, {0x1p127, 0x1p127, -0x1p127})},
                      {"labels", Tensor(I64, {1}, {2})}};
  EXPECT_THAT(valuesOf(runWords("cross_entropy dtype=f32 label_smoothing=0.75",
                                GetParam(), inputs)
                           .at("loss")),
              ElementsAre(testing::DoubleNear(0x1p127, 0x1p106)));
}

TEST_P(RowKernelsOn, ALabelOutOfRangeGivesNaNToItsRowAlone) {
  TensorMap inputs = {
      {"x", filledTensor(F32, {6, 2}, 3)},
      {"labels", Tensor(I64, {6}, {1, -100, 2, -1, 0x1p32, 0x1p32 - 100})}};
  EXPECT_THAT(
      valuesOf(
          runWords("cross_entropy dtype=f32", GetParam(), inputs).at("loss")),
      ElementsAre(testing::DoubleNear(std::log(2), 1e-6), 0, IsNan(), IsNan(),
                  IsNan(), IsNan()));
  inputs["dloss"] = filledTensor(F32, {6}, 2);
  std::vector<double> dx = valuesOf(
      runWords("cross_entropy dtype=f32 backward=true", GetParam(), inputs)
          .at("dx"));
  EXPECT_THAT(std::span(dx).first(4), ElementsAre(1, -1, 0, 0));
  EXPECT_THAT(std::span(dx).subspan(4), testing::Each(IsNan()));
}

TEST_P(RowKernelsOn, LogSumExpKeepsAnInfiniteMaximum) {
  Tensor x(F32, {3, 2}, {-INFINITY, -INFINITY, 1, INFINITY, NAN, INFINITY});
  EXPECT_THAT(valuesOf(runWords("expr body=logsumexp(x) dtype=f32", GetParam(),
                                {{"x", x}})
                           .at("y")),
              ElementsAre(-INFINITY, INFINITY, IsNan()));
}

TEST_P(RowKernelsOn, RemaindersAreExact) {
  constexpr int64_t count = 20000;
  std::mt19937_64 random(*randomSeeds().begin());
  auto draw = [&](int exponent) {
    // Few bits make whole quotients common.
    int bits = random() % 2 ? 24 : 3;
    double size = std::ldexp(1 + random() % (1 << bits), exponent - bits);
    return random() % 2 ? size : -size;
  };
  Tensor x(F32, {count}), y(F32, {count});
  for (int64_t index = 0; index < count; ++index) {
    int exponent = int(random() % 160) - 90;
    y.set(index, index % 100 == 0 ? INFINITY : draw(exponent));
    x.set(index, draw(exponent + int(random() % 50) - 8));
  }
  TensorMap results =
      runWords("expr body=c=fmod(x,y);p=remainder(x,y) outputs=c,p dtype=f32",
               GetParam(), {{"x", x}, {"y", y}});
  for (int64_t index = 0; index < count; ++index) {
    float a = x.get(index), b = y.get(index), rest = std::fmod(a, b);
    ASSERT_EQ(results.at("c").get(index), rest) << a << " " << b;
    ASSERT_EQ(results.at("p").get(index),
              rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest)
        << a << " " << b;
  }
  EXPECT_THAT(valuesOf(runWords("expr body=fmod(x,y) dtype=f32", GetParam(),
                                {{"x", Tensor(F32, {3}, {1e30, INFINITY, 1})},
                                 {"y", Tensor(F32, {3}, {3, 3, 0})}})
                           .at("out")),
              testing::Each(IsNan()));
}

TEST_P(RowKernelsOn, IntegersAndMasksKeepTheirTypes) {
  TensorMap results =
      runWords("expr body=a=m?n+1:column();b=n>16777216;c=x outputs=a,b,c "
               "types=m:bool,n:i64,x:f32,a:i64,b:bool,c:i32",
               GetParam(),
               {{"m", Tensor(Bool, {4}, {1, 1, 0, 0})},
                {"n", Tensor(I64, {4}, {16777216, -7, 16777217, 0x1p40})},
                {"x", Tensor(F32, {4}, {-2.75, NAN, 3e9, -INFINITY})}});
  EXPECT_EQ(results.at("a"), Tensor(I64, {4}, {16777217, -6, 2, 3}));
  EXPECT_EQ(results.at("b"), Tensor(Bool, {4}, {0, 0, 1, 1}));
  EXPECT_EQ(results.at("c"), Tensor(I32, {4}, {-2, 0, INT32_MAX, INT32_MIN}));
}

// The terms overflow f16, and their sum does not.
TEST_P(RowKernelsOn, ASumAcrossRowsIsRoundedOnce) {
  TensorMap results = runWords(
      "expr body=x*w per_column=w dtype=f16 backward=true summed=w", GetParam(),
      {{"x", filledTensor(F16, {2, 2}, 16)},
       {"w", filledTensor(F16, {2}, 1)},
       {"dy", Tensor(F16, {2, 2}, {8192, 1, -6144, 2})}});
  EXPECT_EQ(results.at("dw"), Tensor(F16, {2}, {32768, 48}));
}

TEST_P(RowKernelsOn, PassCheck) {
  for (const char *words :
       {"silu_and_mul bias=true backward=true summed=bias experts=true",
        "rope qk_norm=rms in_place=false head_dim=64 backward=true "
        "summed=q_weight",
        "expr body=x*g+s per_row=g single=s backward=true summed=g,s dtype=f32",
        "expr body=a=x*x;y=var(x,32)+x outputs=a,y per_column=a "
        "summed_outputs=a",
        "expr body=silu(x)/row_max(silu(x)+1) backward=true "
        "save_reductions=true",
        "expr body=y_0=a_0*w_1;y_1=a_1>b outputs=y halves=a,w adjacent=y "
        "per_column=w types=b:i8"})
    EXPECT_THAT(checkKernel(valueOf(kernelFrom(words)), GetParam(),
                            {.samples = 1 << 12}),
                PassesCheck())
        << words;
}

TEST(RowKernels, AnInputByGroupHasASummedGradient) {
  Kernel forward = valueOf(Kernel::parse(R"(
    lw.kernel @k(input "x" : f32, input "s" : f32 by group<32>, output "y" : f32) {
      %x = lw.load "x" : f32
      %s = lw.load "s" : f32
      %y = arith.mulf %x, %s : f32
      lw.store %y, "y" : f32
    })"));
  Kernel backward = valueOf(forward.backward({.summed = {"s"}}));
  EXPECT_EQ(backward.signature().findView("ds")->groupSize, 32);
  EXPECT_THAT(checkKernel(backward, "cpu", {.samples = 1 << 12}),
              PassesCheck());
}

TEST(RowKernels, CheckFailsAKernelThatIsSlightlyDifferent) {
  for (auto [right, wrong] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"rms_norm", "rms_norm eps=1e-5"},
           {"layer_norm weight=none dtype=f32",
            "expr dtype=f32 "
            "body=(x-mean(x))*rsqrt(mean(x*x)-mean(x)^2+1e-5)*1.00002"},
           {"softmax", "expr body=exp(x)/sum(exp(x))"},
           {"softmax dtype=f32", "expr body=softmax(x) dtype=f32"},
           {"log_softmax", "expr body=log(softmax(x))"},
           {"cross_entropy", "cross_entropy ignore_index=-1"},
           {"cross_entropy label_smoothing=0.1",
            "cross_entropy label_smoothing=0.1001"},
           {"softmax backward=true save_reductions=true",
            "softmax backward=true save_reductions=true softcap=1000"},
           {"expr body=x summed_outputs=y per_column=y",
            "expr body=x*1.01 summed_outputs=y per_column=y"}}) {
    Kernel kernel = valueOf(kernelFrom(right));
    Runner runner = valueOf(Runner::load(kernel, "cpu"));
    runner.executable() = std::move(
        valueOf(Runner::load(valueOf(kernelFrom(wrong)), "cpu")).executable());
    EXPECT_FALSE(
        valueOf(checkKernel(kernel, runner, {.samples = 1 << 14})).passed())
        << wrong;
  }
}
