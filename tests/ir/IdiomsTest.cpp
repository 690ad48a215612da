// A spelled-out function compiles as the whole one, from every front end.

#include "lanewise/builders/MlirInput.h"
#include "lanewise/emit/Compile.h"
#include "tests/TestKernels.h"

using namespace lanewise;

static std::string lowered(const std::string &body) {
  Kernel kernel = valueOf(buildKernel({"expr", {{"body", body}}}));
  return valueOf(emit(kernel, Format::Lowered, "gfx942"));
}

TEST(Idioms, AreRecognisedInExpressions) {
  for (auto [spelled, whole] : {
           std::pair("1 / (1 + exp(-x))", "sigmoid(x)"),
           {"rcp(exp(0 - x) + 1)", "sigmoid(x)"},
           {"x / (1 + exp(-1 * x))", "silu(x)"},
           {"x * (1 / (1 + exp(-x)))", "silu(x)"},
           {"0.5 * x * (1 + erf(x / sqrt(2)))", "gelu(x)"},
           {"x * (0.5 + 0.5 * erf(x * rsqrt(2)))", "gelu(x)"},
           {"t = a * b; t / 2 * (erf(0.70710678 * t) + 1)", "gelu(a * b)"},
           {"0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))",
            "gelu_tanh(x)"},
           {"x * ((1 + tanh(0.79788456 * x * (1 + 0.044715 * x * x))) / 2)",
            "gelu_tanh(x)"},
       })
    EXPECT_EQ(lowered(spelled), lowered(whole)) << spelled;
}

TEST(Idioms, NeedTheRightConstants) {
  for (const char *body :
       {"0.5 * x * (1 + erf(0.7071 * x))", "0.5 * x * (1 + erf(x * sqrt(2)))",
        "x * (1 + erf(x / sqrt(2)))"})
    EXPECT_NE(lowered(body), lowered("gelu(x)")) << body;
}

TEST(Idioms, KeepTheTailOfAnImportedGelu) {
  Kernel kernel = valueOf(readMlirKernel(R"(
    func.func @gelu(%x: tensor<1x3xbf16>) -> tensor<1x3xbf16> {
      %one = arith.constant dense<1.0> : tensor<1x3xbf16>
      %two = arith.constant dense<2.0> : tensor<1x3xbf16>
      %half = arith.constant dense<0.5> : tensor<1x3xbf16>
      %root = math.sqrt %two : tensor<1x3xbf16>
      %a = arith.divf %x, %root : tensor<1x3xbf16>
      %e = math.erf %a : tensor<1x3xbf16>
      %s = arith.addf %e, %one : tensor<1x3xbf16>
      %h = arith.mulf %s, %half : tensor<1x3xbf16>
      %y = arith.mulf %x, %h : tensor<1x3xbf16>
      return %y : tensor<1x3xbf16>
    })",
                                         "gelu.mlir", {}));
  Tensor x(ElementType::BF16, {1, 3}, {-5, -5.5, -7});
  Tensor y = valueOf(runKernel(kernel, "cpu", {{"x", x}})).at("y");
  constexpr double expected[] = {-1.433258e-6, -1.044426e-7, -8.958688e-12};
  for (int i = 0; i < 3; ++i)
    EXPECT_NEAR(y.get(i) / expected[i], 1, 0x1p-7);
}
