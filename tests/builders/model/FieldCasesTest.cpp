// Model settings that other libraries got wrong, from a config to the numbers
// that each kind of target gives. The expected values were computed at 60
// digits. The configs are cut down to the keys that matter.

#include "lanewise/builders/model/Model.h"
#include "lanewise/verify/run/Run.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;
using enum ElementType;

static Model read(const std::string &config) {
  return valueOf(readModel(config, {{"dtype", "f32"}}));
}

static Kernel build(const ModelKernel &kernel) {
  return valueOf(buildKernel(kernel.spec()));
}

namespace {
class ModelSettings : public testing::TestWithParam<const char *> {
protected:
  /// Rotates a head that holds (i + 1) / 64, and checks the channels given.
  void expectRotation(const ModelRope &rope, double position,
                      const std::map<int, double> &expected) {
    Tensor q(F32, {1, 1, rope.config.headDim});
    for (size_t i = 0; i < q.size(); ++i)
      q.set(i, (i + 1) / 64.0);
    TensorMap out = valueOf(
        runKernel(build(rope), GetParam(),
                  {{"q", q}, {"positions", Tensor(I64, {1}, {position})}}));
    for (auto [channel, value] : expected)
      EXPECT_NEAR(out.at("q").get(channel), value, 1e-6)
          << rope.name << ", channel " << channel;
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Targets, ModelSettings,
                         testing::Values("cpu", "gfx942", "sm_90", "wormhole",
                                         "blackhole"),
                         [](const auto &info) { return info.param; });

TEST_P(ModelSettings, Llama3Factor) {
  Model model = read(R"({"model_type": "llama", "head_dim": 64,
      "rope_theta": 500000.0, "rope_scaling": {"rope_type": "llama3",
      "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
      "original_max_position_embeddings": 8192}})");
  expectRotation(
      model.ropes.at(0), 80000,
      {{16, -0.407526}, {48, -0.7004719}, {20, -0.2703527}, {52, 0.848744}});
}

TEST_P(ModelSettings, YarnTruncate) {
  Model model = read(R"({"model_type": "gpt_oss", "head_dim": 64,
      "rope_theta": 150000, "rope_scaling": {"rope_type": "yarn",
      "factor": 32.0, "beta_fast": 32.0, "beta_slow": 1.0, "truncate": false,
      "original_max_position_embeddings": 4096}})");
  expectRotation(model.ropes.at(0), 10000, {{12, 0.977945}, {44, 0.1220104}});
}

TEST_P(ModelSettings, Gemma3TwoRopes) {
  Model model = read(R"({"model_type": "gemma3", "text_config": {
      "model_type": "gemma3_text", "hidden_size": 2560,
      "rope_scaling": {"rope_type": "linear", "factor": 8.0}}})");
  ASSERT_EQ(model.ropes.size(), 2u);
  EXPECT_EQ(model.ropes[0].layerType, "full_attention");
  expectRotation(model.ropes[0], 1000, {{1, 1.593626}, {129, 1.259885}});
  expectRotation(model.ropes[1], 1000, {{1, -1.221706}, {129, 1.62308}});
}

TEST_P(ModelSettings, ThetaNested) {
  Model nested = read(R"({"model_type": "llama", "head_dim": 128,
      "rope_parameters": {"rope_type": "default", "rope_theta": 500000.0}})");
  Model flat =
      read(R"({"model_type": "llama", "head_dim": 128, "rope_theta": 5e5})");
  expectRotation(nested.ropes.at(0), 100, {{10, -0.1848836}, {74, 1.169893}});
  EXPECT_EQ(nested.ropes.at(0).spec().keys, flat.ropes.at(0).spec().keys);
}

TEST_P(ModelSettings, LongropeSwitch) {
  auto factors = [](const std::string &ofPair20) {
    std::string list = "[1";
    for (int pair = 1; pair < 48; ++pair)
      list += ", " + (pair == 20 ? ofPair20 : "1");
    return list + "]";
  };
  Model model = read(R"({"model_type": "phi3", "hidden_size": 3072,
      "max_position_embeddings": 131072,
      "original_max_position_embeddings": 4096,
      "rope_scaling": {"type": "su", "short_factor": )" +
                     factors("2") + R"(, "long_factor": )" +
                     factors("15.789999961853027") + "}}");
  ASSERT_EQ(model.ropes.size(), 2u);
  std::map<int, double> shortValues = {{20, -0.9450297}, {68, 0.9518998}};
  std::map<int, double> longValues = {{20, 0.2123728}, {68, 1.324421}};
  expectRotation(model.ropes[0], 100, shortValues);
  expectRotation(model.ropes[1], 100, longValues);

  ModelRope rope = model.ropes[1];
  rope.set({"sequence_length", "4096"});
  expectRotation(rope, 100, shortValues);
  rope.set({"sequence_length", "4097"});
  expectRotation(rope, 100, longValues);
}

TEST_P(ModelSettings, SwigluClamped) {
  Model model = read(
      R"({"model_type": "gpt_oss", "hidden_act": "silu", "swiglu_limit": 7.0})");
  Tensor gateAndUp(F32, {1, 8}, {1, 0, 10, 10, -10, 2, 2, -10});
  TensorMap out = valueOf(runKernel(build(model.activation.value()), GetParam(),
                                    {{"x", gateAndUp}}));
  double expected[] = {0.84579577, 55.999625, -1.2173884e-6, -11.613952};
  for (size_t i = 0; i < std::size(expected); ++i)
    EXPECT_NEAR(out.at("y").get(i) / expected[i], 1, 1e-6) << i;
}

TEST_P(ModelSettings, YarnUnknownKey) {
  std::string config = R"({"model_type": "qwen3", "rope_scaling": {
      "rope_type": "yarn", "factor": 4.0, "attn_factor": 0.8782488562869419,
      "original_max_position_embeddings": 32768}})";
  EXPECT_THAT(readModel(config), FailsWith("attn_factor"));
  Model model =
      valueOf(readModel(config, {{"dtype", "f32"}, {"ignore", "attn_factor"}}));
  // At position 0 only the amplitude acts, and channel 63 holds 1.
  expectRotation(model.ropes.at(0), 0, {{63, 1.1386294}});
}
