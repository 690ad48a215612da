// Activations that a config gives as expressions compute the published values.

#include "lanewise/builders/model/Model.h"
#include "tests/TestKernels.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using enum ElementType;

static Tensor activate(const std::string &members, KeyMap keys,
                       TensorMap inputs, const Settings &settings = {}) {
  keys["dtype"] = "f32";
  Model model = valueOf(readModel("{" + members + "}", keys));
  return valueOf(runKernel(valueOf(buildKernel(model.activation->spec())),
                           "cpu", std::move(inputs), settings))
      .at("y");
}

TEST(ModelFormula, DeepSeekV4TakesGatingAndBias) {
  const char *config = R"("model_type": "deepseek_v4", "swiglu_limit": 10.0)";
  for (const Tensor &y :
       {activate(config, {},
                 {{"gate", Tensor(F32, {4}, {14, -14, 2, 9})},
                  {"up", Tensor(F32, {4}, {3, 20, -25, -0.5})}}),
        activate(config, {{"gating", "halves"}},
                 {{"x", Tensor(F32, {8}, {14, -14, 2, 9, 3, 20, -25, -0.5})}}),
        activate(config, {{"gating", "interleaved"}, {"bias", "true"}},
                 {{"x", Tensor(F32, {8}, {13, 3, -14, 20, 2, -25, 9, 0})},
                  {"bias", Tensor(F32, {8}, {1, 0, 0, 0, 0, 0, 0, -0.5})}})})
    for (auto [index, value] : llvm::enumerate(
             std::array{29.998638, -1.1641392e-4, -17.615942, -4.4994447}))
      EXPECT_NEAR(y.get(index), value, 1e-6 * std::abs(value));
}

TEST(ModelFormula, Situ) {
  Tensor y = activate(
      R"("model_type": "kimi_linear", "hidden_act": "situ", "activation_situ_beta": 4.0, "activation_situ_linear_beta": 25.0)",
      {}, {{"x", Tensor(F32, {2}, {3, -40})}});
  EXPECT_NEAR(y.get(0),
              4 * std::tanh(0.75) / (1 + std::exp(-3)) * 25 * std::tanh(-1.6),
              1e-4);
}

TEST(ModelFormula, Xielu) {
  Tensor y = activate(R"("model_type": "apertus")", {},
                      {{"x", Tensor(F32, {2}, {2, -1})}},
                      {{"alpha_p", "0"}, {"alpha_n", "1"}});
  EXPECT_NEAR(y.get(0), 4 * std::log(2) + 1, 1e-5);
  EXPECT_NEAR(y.get(1), std::exp(-1) * (0.5 + std::log1p(std::exp(1))) - 0.5,
              1e-5);
}
