// What generated SFPU code costs, what state it touches, and that its rarer
// paths give right results.

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"
#include "support/Text.h"
#include "tests/TestKernels.h"

using namespace lanewise;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {
class SfpuCode : public OnEachTarget {
protected:
  Json manifestOf(const std::string &words) const {
    return valueOf(parseJson(
        valueOf(emit(valueOf(kernelFrom(words)), Format::Manifest, target()))));
  }
  int costOf(const std::string &words,
             const char *key = "cycles_per_tile") const {
    return manifestOf(words)["cost"][key];
  }
  Result<CheckReport> check(const std::string &words) const {
    return checkKernel(valueOf(kernelFrom(words)), target(), {.samples = 256});
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(, SfpuCode, testing::Values("wormhole", "blackhole"),
                         [](const auto &info) { return info.param; });

/// Two chains take the same terms in opposite orders, so all are live at once.
/// The terms start from tanh(x), which is too dear to compute again.
static std::string crowdedExpression(int terms) {
  std::string forward = "x", backward = "x";
  for (int index = 1; index <= terms; ++index) {
    forward = "(" + forward + "*0.5+abs(t-" + std::to_string(index) + "))";
    backward = "(" + backward + "*0.25+abs(t-" +
               std::to_string(terms + 1 - index) + "))";
  }
  return "expr body=t=tanh(x);" + forward + "+" + backward;
}

TEST_P(SfpuCode, StaysWithinItsCycleLimits) {
  constexpr int kPriceOfNaN = 200;
  for (const auto &[kernel, limit] :
       {std::pair<std::string, int>("sigmoid", 600),
        {"silu", 660},
        {"exp", 450},
        {"tanh", 560},
        {"gelu_tanh", 900},
        {"gelu", 1100},
        {"rope head_dim=128", 320},
        {"rope pairing=adjacent", 320},
        {"dropout rng=hardware", 290},
        {"dropout", 1300},
        {"sigmoid accuracy=fast", 200},
        {"tanh accuracy=fast", 200}}) {
    EXPECT_LE(costOf(kernel + " assume_finite=true replay_slots=32"), limit)
        << kernel;
    EXPECT_LE(costOf(kernel), limit + kPriceOfNaN) << kernel;
  }
}

TEST_P(SfpuCode, StaysWithinItsLimitsWithDefaultKeys) {
  struct Limit {
    const char *kernel;
    int wormhole, blackhole;
  };
  for (Limit limit : {Limit{"exp", 400, 360},
                      {"sigmoid", 520, 460},
                      {"tanh", 460, 425},
                      {"relu", 160, 160},
                      {"leaky_relu", 192, 160},
                      {"elu", 520, 520},
                      {"hardswish", 490, 390},
                      {"silu", 710, 590},
                      {"gelu_tanh", 810, 650},
                      {"gelu", 970, 840},
                      {"softplus", 810, 710},
                      {"mish", 1100, 810},
                      {"silu_and_mul", 743, 620},
                      {"gelu_tanh_and_mul", 840, 714},
                      {"sigmoid backward=true", 810, 650},
                      {"tanh backward=true", 810, 650},
                      {"silu backward=true", 840, 680},
                      {"gelu_tanh backward=true", 1100, 970},
                      {"gelu backward=true", 1130, 1100},
                      {"silu_and_mul backward=true", 1260, 1000},
                      {"tanh dtype=f32", 1270, 1070},
                      {"gelu_tanh backward=true dtype=f32", 2822, 2530},
                      {"tanh accuracy=fast assume_finite=true", 160, 160},
                      {"rope head_dim=128", 272, 192},
                      {"tanh_and_mul backward=true", 1584, 1360},
                      {"exp dtype=f32", 912, 912},
                      {"expr body=pow(x,2.7) accuracy=fast", 1664, 1520},
                      {"expr body=sigmoid(a)*tanh(b)", 1317, 1156}})
    EXPECT_LE(costOf(limit.kernel),
              target() == "wormhole" ? limit.wormhole : limit.blackhole)
        << limit.kernel;
}

TEST_P(SfpuCode, EveryFunctionIsCheapAndRight) {
  struct Limit {
    const char *kernel;
    int wormhole, blackhole;
  };
  for (Limit limit :
       {Limit{"expr body=log(x)", 620, 620},
        {"expr body=sqrt(x)", 480, 420},
        {"expr body=rsqrt(x)", 480, 480},
        {"expr body=sin(x)", 600, 560},
        {"expr body=erf(x)", 560, 500},
        {"expr body=a/b", 620, 620},
        {"expr body=pow(x,1.5)", 680, 630},
        {"expr body=x/(1+abs(x)) backward=true", 1411, 1094},
        {"expr body=x+sin(a*x)^2/a", 1732, 1248},
        {"expr body=1.0507*elu(x,1.6733)", 620, 580},
        {"expr body=1.0507*(max(0,x)+min(0,1.6733*(exp(x)-1)))", 620, 580},
        {"expr body=x>0?1.0507*x:1.7581*exp(x)-1.7581", 620, 580},
        {"expr body=4*tanh(g/4)*sigmoid(g)*25*tanh(u/25)", 1900, 1850},
        {"relu backward=true", 320, 320},
        {"quick_gelu backward=true", 1200, 1000},
        {"silu bias=true backward=true", 1070, 940},
        {"mish backward=true", 1900, 1500}}) {
    EXPECT_LE(costOf(limit.kernel),
              target() == "wormhole" ? limit.wormhole : limit.blackhole)
        << limit.kernel;
    EXPECT_THAT(checkKernel(valueOf(kernelFrom(limit.kernel)), target(),
                            {.samples = 1 << 16}),
                PassesCheck())
        << limit.kernel;
  }
}

/// The budget refuses a cheap sine before any sum. With a second input, no
/// proof can show that the first sum never cancels. The last one does cancel.
TEST_P(SfpuCode, RunningEveryInputProvesACheaperRecipe) {
  auto stepsOf = [&](const std::string &body) {
    std::string lowered = valueOf(emit(valueOf(kernelFrom("expr body=" + body)),
                                       Format::Lowered, target()));
    EXPECT_THAT(checkKernel(valueOf(kernelFrom("expr body=" + body)), target(),
                            {.samples = 1 << 16}),
                PassesCheck())
        << body;
    return llvm::StringRef(lowered).count("math.fma");
  };
  EXPECT_LT(stepsOf("x+0.5*sin(x)"), stepsOf("b+0.5*sin(x)"));
  EXPECT_EQ(stepsOf("x-0.999*sin(x)"), stepsOf("b-0.999*sin(x)"));
}

TEST_P(SfpuCode, DividesByTheLargestFiniteNumbers) {
  EXPECT_THAT(check("expr body=a/(1+abs(b)) dtype=f32 assume_finite=true"),
              PassesCheck());
}

TEST_P(SfpuCode, AnInfiniteGateGivesTheLimit) {
  constexpr double inf = INFINITY;
  Tensor x(ElementType::BF16, {1, 6}, {-inf, inf, -0.0, 2, -2, 2});
  for (const char *words : {"silu_and_mul", "gelu_tanh_and_mul", "gelu_and_mul",
                            "expr body=silu(gate)*up gating=halves"}) {
    Tensor y =
        valueOf(runKernel(valueOf(kernelFrom(words)), target(), {{"x", x}}))
            .at("y");
    EXPECT_THAT((std::array{y.get(0), y.get(1), y.get(2)}),
                testing::ElementsAre(0, -inf, 0))
        << words;
  }
}

TEST_P(SfpuCode, AConstantPowerCostsWhatItsStepsDo) {
  EXPECT_EQ(costOf("expr body=pow(x,3)"), costOf("expr body=x*x*x"));
  EXPECT_LE(costOf("expr body=pow(x,2) backward=true"),
            costOf("expr body=x*x backward=true"));
  EXPECT_LE(costOf("expr body=pow(x,2.7)"), 1850);
}

/// PyTorch's maximum is traced in the long form, for the sake of its gradient.
TEST_P(SfpuCode, SharingATieCostsNothingForward) {
  EXPECT_EQ(costOf("expr body=a==b?a/2+b/2:max(a,b)"),
            costOf("expr body=max(a,b)"));
  EXPECT_THAT(check("expr body=a==b?a/2+b/2:max(a,b)"), PassesCheck());
  EXPECT_THAT(check("expr body=a==b?a/2+c/2:max(a,b)"), PassesCheck());
}

TEST_P(SfpuCode, AnExpressionCostsWhatTheLibraryDoes) {
  for (const auto &[body, kernel] :
       {std::pair<std::string, std::string>("x*sigmoid(x)", "silu"),
        {"a*sigmoid(a)*b", "silu_and_mul"},
        {"max(x,0)", "relu"},
        {"select(x<0,expm1(x),x)", "elu"},
        {"x*tanh(softplus(x))", "mish"},
        {"x/(1+exp(-x)) backward=true", "silu backward=true"},
        {"silu(a)*b backward=true", "silu_and_mul backward=true"}}) {
    EXPECT_LE(costOf("expr body=" + body), 1.1 * costOf(kernel)) << body;
    EXPECT_THAT(check("expr body=" + body), PassesCheck()) << body;
  }
}

TEST_P(SfpuCode, AProductCostsLittleMoreThanItsParts) {
  const std::string functions[] = {"exp",  "sigmoid",   "tanh",
                                   "silu", "gelu_tanh", "softplus"};
  for (const std::string &f : functions)
    for (const std::string &g : functions)
      EXPECT_LE(costOf(formatText("expr body={0}(a)*{1}(b)", f, g)),
                1.4 * (costOf(f) + costOf(g)))
          << f << " and " << g;
}

TEST_P(SfpuCode, ReplaysAllThatItsSlotsHold) {
  EXPECT_EQ(manifestOf("gelu")["state"]["replay_slots"], 16);
  EXPECT_EQ(
      manifestOf("gelu dtype=f32 replay_slots=32")["state"]["replay_slots"],
      32);
  EXPECT_EQ(costOf("relu", "words_per_tile"), 32);
  // One word for each trip, and the two halves of one more.
  EXPECT_LT(costOf("exp", "words_per_tile"), 32 + 20);
}

TEST_P(SfpuCode, NoLibraryKernelSpillsByDefault) {
  for (const LibraryKernel &kernel : libraryKernels()) {
    if (kernel.name == "expr" || reducesRows(kernel.name))
      continue;
    EXPECT_THAT(manifestOf(kernel.name)["dst"]["spill_tiles"], IsEmpty())
        << kernel.name;
  }
}

/// Its tensors fill Dst, and both phases use the gradient's rotation.
TEST_P(SfpuCode, ComputesAValueAgainRatherThanSpillIt) {
  std::string words =
      "rope head_dim=128 qk_norm=rms backward=true in_place=false";
  EXPECT_THAT(manifestOf(words)["dst"]["spill_tiles"], IsEmpty());
  EXPECT_THAT(check(words), PassesCheck());
}

TEST_P(SfpuCode, SpillsToTheTilesThatTheManifestNames) {
  for (const char *type : {" dtype=bf16", " dtype=f32"}) {
    std::string words = crowdedExpression(14) + type;
    EXPECT_THAT(manifestOf(words)["dst"]["spill_tiles"], ElementsAre(1, 2));
    EXPECT_THAT(check(words), PassesCheck());
  }
}

TEST_P(SfpuCode, RefusesATypeByName) {
  EXPECT_EQ(check("silu dtype=f16").status().message(),
            "the SFPU has no f16, the type of 'x'; valid choices: bf16, f32");
}

TEST_P(SfpuCode, RefusesWhatDstCannotHold) {
  auto compileWords = [&](const std::string &words) {
    return compile(valueOf(kernelFrom(words)), target());
  };
  EXPECT_THAT(compileWords(crowdedExpression(50) + "+a+b+c+d+e dtype=f32"),
              FailsWith("too many values are live"));
  EXPECT_THAT(compileWords("expr body=a+b+c+d+e+f+g+h+i dtype=f32"),
              FailsWith("need 9 tiles at once, and Dst holds 8"));
}

TEST_P(SfpuCode, StreamsRowsOfAnyWidth) {
  for (const char *words :
       {"add_rms_norm", "rms_norm backward=true", "cross_entropy",
        "rope head_dim=208 rotary_dim=64 qk_norm=rms pairing=adjacent"})
    EXPECT_THAT(check(words), PassesCheck()) << words;
}

// These take every lane offset, with one face or several, and too many for Dst.
TEST_P(SfpuCode, RotatesAnyEvenWidth) {
  for (int width : {2,  4,  6,  10, 12, 14, 16, 18,  22,  24,
                    28, 30, 32, 34, 50, 80, 96, 126, 160, 250})
    for (const char *keys : {"", " pairing=adjacent", " dtype=f32"}) {
      std::string words = "rope head_dim=" + std::to_string(width + 7) +
                          " rotary_dim=" + std::to_string(width) + keys;
      EXPECT_THAT(check(words), PassesCheck()) << words;
    }
}

TEST_P(SfpuCode, TakesAHeadsTilesAsTheyAre) {
  auto isWhole = [&](const std::string &words) -> bool {
    return manifestOf(words)["dst"]["outputs"][0]["whole_tiles"];
  };
  EXPECT_TRUE(isWhole("rope head_dim=96 rotary_dim=24"));
  EXPECT_TRUE(isWhole("rope head_dim=192 rotary_dim=64 rotary_offset=128"));
  EXPECT_FALSE(isWhole("rope head_dim=96 rotary_dim=24 rotary_offset=5"));
}
