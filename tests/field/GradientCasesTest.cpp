// Gradients that a select, maximum or minimum cuts off, and spelled-out ones.

#include "tests/TestKernels.h"

#include <cmath>

using namespace lanewise;
using Values = std::vector<double>;
using testing::ElementsAre;

namespace {
class GradientCases : public OnEachTarget {
protected:
  Values gradient(const std::string &words, const Values &x, const Values &dy) {
    Shape shape = {std::ssize(x)};
    Tensor dx = runWords(words + " dtype=f32 backward=true", target(),
                         {{"x", Tensor(ElementType::F32, shape, x)},
                          {"dy", Tensor(ElementType::F32, shape, dy)}})
                    .at("dx");
    Values values(dx.size());
    for (size_t index = 0; index < dx.size(); ++index)
      values[index] = dx.get(index);
    return values;
  }
};
} // namespace

LW_ON_EACH_TARGET(GradientCases);

TEST_P(GradientCases, CutOffIsZeroWhateverArrives) {
  EXPECT_THAT(gradient("relu", {-2, -2, 0, 1}, {INFINITY, NAN, INFINITY, 3}),
              ElementsAre(0, 0, 0, 3));
  for (const char *words :
       {"hardswish", "relu2", "expr body=clamp(x,0,6)", "expr body=x>0?x*x:0",
        "expr body=max(x,0)+min(-x,1)*0.5"})
    EXPECT_THAT(gradient(words, {-5, -5}, {INFINITY, NAN}), ElementsAre(0, 0))
        << words;
  EXPECT_THAT(gradient("expr body=clamp(x,0,6)", {8}, {INFINITY}),
              ElementsAre(0));
}

TEST_P(GradientCases, CutOffIsZeroWhateverTheOtherArmHolds) {
  EXPECT_THAT(gradient("expr body=sqrt(relu(x))", {-1, 0, 4}, {1, 1, 1}),
              ElementsAre(0, 0, testing::DoubleNear(0.25, 1e-7)));
  for (const char *body : {"x>0?log(x):0", "sqrt(x)>1?sqrt(x):0",
                           "maxnum(sqrt(x),1)", "rsqrt(max(x,0)+max(x-1,0))"})
    EXPECT_THAT(gradient("expr body=" + std::string(body), {-1}, {1}),
                ElementsAre(0))
        << body;
}

TEST_P(GradientCases, AnExponentialOutOfRangeLeavesAFlatFunctionFlat) {
  auto isTiny = testing::DoubleNear(0, 1e-30);
  EXPECT_THAT(gradient("expr body=x*tanh(exp(x))", {200, 200}, {3, NAN}),
              ElementsAre(3, testing::IsNan()));
  for (const char *body : {"exp(-2*exp(-x))", "sqrt(softplus(x))",
                           "pow(sigmoid(x),0.75)", "erf(1+exp2(-x))"})
    EXPECT_THAT(gradient("expr body=" + std::string(body), {-200, NAN}, {1, 1}),
                ElementsAre(isTiny, testing::IsNan()))
        << body;
  // A true zero keeps the root's infinite slope.
  EXPECT_THAT(gradient("expr body=sqrt(tanh(x))", {0}, {1}),
              ElementsAre(INFINITY));
}

TEST_P(GradientCases, NaNInputStaysVisible) {
  for (const char *words : {"relu", "leaky_relu", "hardswish"})
    EXPECT_THAT(gradient(words, {NAN}, {1}), ElementsAre(testing::IsNan()));
}

TEST_P(GradientCases, SpelledSiluHasTheLibrarysGradient) {
  Values x = {-100, -89, -20, 0, 3}, dy(x.size(), 1);
  EXPECT_EQ(gradient("expr body=x/(1+exp(-x))", x, dy),
            gradient("silu", x, dy));
}

TEST(BackwardKernel, IgnoresAScalarThatOnlyTheForwardNeeds) {
  TensorMap inputs = {{"dy", filledTensor(ElementType::BF16, {1}, 3)}};
  const char *words = "expr body=2*x+b scalars=b backward=true";
  EXPECT_EQ(runWords(words, "cpu", inputs, {{"b", "5"}}).at("dx").get(0), 6);
  EXPECT_THAT(
      runKernel(valueOf(kernelFrom(words)), "cpu", inputs, {{"c", "5"}}),
      FailsWith("'c'"));
}
TEST_P(GradientCases, EqualExtremesShareTheGradient) {
  EXPECT_THAT(gradient("expr body=x*0+amax(x,4)", {3, -3, 1, 0}, {1, 1, 1, 1}),
              ElementsAre(testing::DoubleNear(2, 1e-6),
                          testing::DoubleNear(-2, 1e-6), 0, 0));
}

TEST(BroadcastGradient, IsGivenOnRequestAndNeverDroppedInSilence) {
  std::string words = "expr body=silu(gate)*up*w gating=halves per_row=w "
                      "dtype=f32 backward=true";
  EXPECT_THAT(valueOf(kernelFrom(words)).warnings(),
              ElementsAre(testing::HasSubstr("gradients=w")));
  EXPECT_THAT(valueOf(kernelFrom(words + " no_gradient=w")).warnings(),
              testing::IsEmpty());
  EXPECT_FALSE(valueOf(kernelFrom(words + " gradients=w no_gradient=x"))
                   .signature()
                   .findView("dx"));
  Tensor dw = runWords(words + " gradients=w", "cpu",
                       {{"x", Tensor(ElementType::F32, {1, 4}, {1, -2, 2, 3})},
                        {"w", Tensor(ElementType::F32, {1}, {5})},
                        {"dy", Tensor(ElementType::F32, {1, 2}, {1, 0.5})}})
                  .at("dw");
  EXPECT_THAT(dw.shape(), ElementsAre(1, 2));
  EXPECT_NEAR(dw.get(0), 1.4621172, 1e-6);
  EXPECT_NEAR(dw.get(1), -0.3576088, 1e-6);
}
