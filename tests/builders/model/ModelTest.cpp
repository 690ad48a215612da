// Reading configs: spellings, defaults, sources, warnings and refusals. The
// configs are cut down to the keys that matter.

#include "lanewise/builders/model/Model.h"
#include "lanewise/builders/rope/RopeFrequencies.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Text = std::string;

static Result<Model> tryRead(const Text &type, const Text &members,
                             const KeyMap &keys = {}) {
  return readModel(R"({"model_type": ")" + type + '"' +
                       (members.empty() ? "" : ", ") + members + "}",
                   keys);
}

static Model read(const Text &type, const Text &members = "",
                  const KeyMap &keys = {}) {
  return valueOf(tryRead(type, members, keys));
}

/// "name head/rotated pairing theta scaling", for each RoPE.
static Text summary(const Model &model) {
  Text text;
  for (const ModelRope &rope : model.ropes) {
    KeyMap keys = rope.spec().keys;
    text += (text.empty() ? "" : "; ") + rope.name + " " + keys["head_dim"] +
            "/" + keys["rotary_dim"] + " " + keys["pairing"] + " " +
            keys["theta"] + " " + keys["scaling"];
  }
  return text;
}

TEST(Model, EveryKnownTypeReadsFromItsDefaults) {
  std::vector<Text> types = knownModelTypes();
  EXPECT_EQ(std::ranges::adjacent_find(types), types.end());
  for (const Text &type : types) {
    // Some types have no default head size, or one that their sections misfit.
    Result<Model> model = tryRead(type, "");
    for (const char *size : {R"("head_dim": 128)", R"("head_dim": 64)"})
      if (!model.ok())
        model = tryRead(type, size);
    ASSERT_THAT(model, IsOk()) << type;
    EXPECT_TRUE(model->activation) << type;
  }
}

/// "name key=value ...", for the keys that each fused form has of these.
static Text fusedForms(const Model &model) {
  Text text;
  for (const ModelKernel &form : model.fusedForms) {
    text += (text.empty() ? "" : "; ") + form.name;
    for (const char *key : {"qk_norm", "qk_norm_over", "eps", "quant",
                            "group_size", "scale_rounding"})
      if (const Finding *finding = form.find(key))
        text += " " + finding->name + "=" + finding->value;
  }
  return text;
}

TEST(Model, AddsTheFusedFormsThatAConfigCallsFor) {
  EXPECT_EQ(fusedForms(read("llama")), "");
  EXPECT_EQ(
      fusedForms(read("qwen3", R"("rms_norm_eps": 0.25, "quantization_config": {
      "skip": ["a", {"b": 1}], "quant_method": "fp8", "weight_block_size": [128, 64], "scale_fmt": "ue8m0"})")),
      "rope_qk_norm qk_norm=rms eps=0.25; silu_and_mul_fp8 quant=group "
      "group_size=64 scale_rounding=up");
  EXPECT_THAT(fusedForms(read("gemma3_text")),
              HasSubstr("rope_full_attention_qk_norm qk_norm=rms_plus_one"));
  EXPECT_THAT(fusedForms(read("olmoe", R"("clip_qkv": null)")),
              HasSubstr("qk_norm=rms qk_norm_over=heads"));
  EXPECT_EQ(fusedForms(read("olmoe", R"("clip_qkv": 8)")), "");
  EXPECT_EQ(fusedForms(read("glm4_moe", R"("head_dim": 128)")), "");
  EXPECT_THAT(
      fusedForms(read("glm4_moe", R"("head_dim": 128, "use_qk_norm": true)")),
      HasSubstr("qk_norm=rms"));
  EXPECT_EQ(
      fusedForms(read(
          "llama",
          R"("quantization_config": {"config_groups": {"group_0": {"input_activations":
      {"type": "float", "num_bits": 8, "dynamic": true, "strategy": "token"}}}})")),
      "silu_and_mul_fp8 quant=row");
  EXPECT_EQ(
      fusedForms(read(
          "llama",
          R"("quantization_config": {"quant_method": "fp8", "weight_block_size": "x"})")),
      "");
}

TEST(Model, ReadsFluxAndWan) {
  Model flux = valueOf(readModel(
      R"({"_class_name": "FluxTransformer2DModel", "attention_head_dim": 128, "axes_dims_rope": [16, 56, 56]})"));
  EXPECT_EQ(summary(flux), "rope 128/128 adjacent 10000 none");
  EXPECT_THAT(flux.warnings, IsEmpty());
  std::vector<double> frequencies = ropeFrequencies(flux.ropes[0].config, 0);
  EXPECT_EQ(frequencies[8], 1);
  EXPECT_NEAR(frequencies[4], 0.01, 1e-12);
  EXPECT_NEAR(frequencies[8 + 14], 0.01, 1e-12);
  Model wan =
      valueOf(readModel(R"({"_class_name": "WanModel", "model_type": "t2v"})"));
  EXPECT_EQ(wan.ropes[0].find("axes_dims")->value, "44,42,42");
  EXPECT_EQ(fusedForms(wan), "");
}

TEST(Model, ReadsDiffusersSizes) {
  auto describe = [](const Text &name, const Text &members,
                     const KeyMap &keys = {}) {
    Model model = valueOf(readModel(
        R"({"_class_name": ")" + name + "\", " + members + "}", keys));
    return summary(model) + " " + model.ropes.at(0).spec().keys["axes_dims"];
  };
  EXPECT_EQ(describe("VaceWanModel",
                     R"("model_type": "vace", "dim": 1536, "num_heads": 24)"),
            "rope 64/64 adjacent 10000 none 24,20,20");
  EXPECT_EQ(describe("WanVACETransformer3DModel",
                     R"("attention_head_dim": 96, "num_attention_heads": 12)"),
            "rope 96/96 adjacent 10000 none 32,32,32");
  EXPECT_EQ(describe("Other",
                     R"("dim": 256, "n_heads": 4, "axes_dims": [16, 48])",
                     {{"pairing", "half"}}),
            "rope 64/64 half 10000 none 16,48");
  EXPECT_EQ(
      describe("Other", R"("axes_dims": [16, 24, 24])", {{"pairing", "half"}}),
      "rope 64/64 half 10000 none 16,24,24");

  Model z = valueOf(readModel(R"({"_class_name": "ZImageTransformer2DModel",
      "dim": 640, "n_heads": 10, "axes_dims": [16, 24, 24], "norm_eps": 1e-3,
      "axes_lens": [512, 1536, 512]})",
                              {{"strict", "true"}}));
  EXPECT_EQ(summary(z), "rope 64/64 adjacent 256 none");
  EXPECT_EQ(z.ropes[0].context, 1536);
  EXPECT_EQ(z.activation->kernel, "silu_and_mul");
  EXPECT_EQ(std::stod(z.fusedForms.at(0).find("eps")->value), 1e-5);
  EXPECT_THAT(
      readModel(R"({"_class_name": "ZImageTransformer2DModel", "dim": 960})"),
      FailsWith("axes_dims"));
}

TEST(Model, RefusesAnUnknownRopeKey) {
  std::pair<Text, Text> cases[] = {
      {R"("rope_warp": 2)", "'rope_warp'"},
      {R"("useRope2d": true)", "'useRope2d'"},
      {R"("use_dynamic_ntk": true)", "'use_dynamic_ntk'"},
      {R"("rope_interleaved": true)", "'rope_interleaved'"},
      {R"("rope_scaling": {"factor": 2})", "'rope_scaling.factor'"},
      {R"("rope_parameters": {"a": {"warp": 2}})", "'rope_parameters.a.warp'"},
      {R"("per_layer_config": {"3": {"rope_theta": 5}})",
       "'per_layer_config.3.rope_theta'"},
      {R"("text_config": {"rope_warp": 2})", "'text_config.rope_warp'"},
      {R"("text_config": {}, "rope_warp": 2)", "'rope_warp'"}};
  for (const auto &[members, path] : cases) {
    EXPECT_THAT(tryRead("llama", members), FailsWith(path));
    EXPECT_THAT(tryRead("llama", members, {{"ignore", "other"}}),
                FailsWith(path));
    EXPECT_THAT(
        read("llama", members, {{"ignore", path.substr(1, path.size() - 2)}})
            .warnings,
        IsEmpty());
    EXPECT_THAT(read("llama", members, {{"ignore", "all"}}).warnings,
                ElementsAre(HasSubstr(path)));
  }
  EXPECT_THAT(
      read("llama", R"("rope_theta": 5)", {{"ignore", "rope_theta"}}).warnings,
      ElementsAre(HasSubstr("no effect")));
}

TEST(Model, PassesKeysThatDoNotMatter) {
  std::pair<Text, Text> cases[] = {
      {"glm_moe_dsa",
       R"("indexer_rope_interleave": true, "rope_interleave": true)"},
      {"llama", R"("rope_interleaved": false, "no_rope_layers": [1, 0])"},
      {"qwen2",
       R"("use_mrope": false, "rope_scaling": {"type": "yarn", "factor": 4,
                   "finetuned": true, "attn_factor": 1.0})"},
      {"hunyuan_v1_dense", R"("rope_scaling": {"type": "dynamic", "alpha": 1000,
                              "factor": 1, "beta_fast": 32, "mscale": 1})"},
      {"gemma3_text",
       R"("layer_types": ["sliding_attention"], "rope_theta": 1e6,
                         "rope_scaling": {"rope_type": "linear", "factor": 8})"}};
  for (const auto &[type, members] : cases)
    EXPECT_THAT(tryRead(type, members, {{"strict", "true"}}), IsOk()) << type;
}

TEST(Model, ReadsAKeyAsTheUserSays) {
  Text members =
      R"("rope_base": 500, "rope_scaling": {"type": "linear", "by": 2})";
  Model model =
      read("llama", members,
           {{"read_as", "rope_base:rope_theta,rope_scaling.by:factor"}});
  EXPECT_EQ(summary(model), "rope 128/128 half 500 linear");
  EXPECT_EQ(model.ropes[0].find("factor")->value, "2");
  std::pair<Text, Text> mistakes[] = {{"rope_base", "KEY:KNOWN"},
                                      {"rope_base:nonsense", "'nonsense'"},
                                      {"rope_base:rope_scaling", "gives too"},
                                      {"absent:rope_theta", "config lacks"}};
  for (const auto &[given, message] : mistakes)
    EXPECT_THAT(tryRead("llama", members, {{"read_as", given}}),
                FailsWith(message));
}

TEST(Model, StrictRefusesAnyWarning) {
  EXPECT_THAT(tryRead("t5", "", {{"strict", "true"}}),
              FailsWith("has no RoPE"));
  EXPECT_THAT(tryRead("t5", "", {{"strict", "false"}}), IsOk());
  EXPECT_THAT(tryRead("t5", "", {{"strict", "maybe"}}), FailsWith("'maybe'"));
}

TEST(Model, ReadsEachFamilysSpellings) {
  struct {
    Text type, members, expected;
  } cases[] = {
      {"mixtral", "", "rope 128/128 half 1000000 none"},
      {"qwen3", R"("hidden_size": 1024)", "rope 128/128 half 10000 none"},
      {"qwen3", R"("hidden_size": 1024, "head_dim": null)",
       "rope 32/32 half 10000 none"},
      {"gpt_neox",
       R"("hidden_size": 2560, "num_attention_heads": 32, "rotary_pct": 1.0,
          "rotary_emb_base": 1e5)",
       "rope 80/80 half 100000 none"},
      {"codegen", R"("n_embd": 1024, "n_head": 16, "rotary_dim": 32)",
       "rope 64/32 adjacent 10000 none"},
      {"chatglm", R"("kv_channels": 128, "rope_ratio": 50)",
       "rope 128/64 adjacent 500000 none"},
      {"glm4_moe", R"("head_dim": 128)", "rope 128/64 half 10000 none"},
      {"cohere", "", "rope 128/128 adjacent 500000 none"},
      {"dbrx", R"("d_model": 6144, "n_heads": 48,
                  "attn_config": {"rope_theta": 500000})",
       "rope 128/128 half 500000 none"},
      {"minimax_m2", R"("rotary_dim": 64)", "rope 128/64 half 5000000 none"},
      {"llava", R"("text_config": {"model_type": "mistral", "head_dim": 64})",
       "rope 64/64 half 10000 none"},
      {"internvl_chat", R"("llm_config": {"model_type": "qwen2",
          "rope_scaling": {"type": "dynamic", "factor": 2}})",
       "rope 128/128 half 10000 dynamic"},
      {"olmo3", R"("rope_scaling": {"rope_type": "yarn", "factor": 8})",
       "rope_full_attention 128/128 half 500000 yarn; "
       "rope_sliding_attention 128/128 half 500000 none"},
      {"mimo_v2_flash", R"("rope_theta": 5e6, "swa_rope_theta": 2e4)",
       "rope_full_attention 192/64 half 5000000 none; "
       "rope_sliding_attention 192/64 half 20000 none"},
      {"modernbert", R"("local_rope_theta": 5000)",
       "rope_full_attention 64/64 half 160000 none; "
       "rope_sliding_attention 64/64 half 5000 none"},
      {"gemma4", "",
       "rope_full_attention 512/512 half 1000000 proportional; "
       "rope_sliding_attention 256/256 half 10000 none"},
      {"gemma3_text", R"("layer_types": ["full_attention"], "rope_parameters": {
          "full_attention": {"rope_theta": 7}, "sliding_attention": {}})",
       "rope_full_attention 256/256 half 7 none"},
      {"deepseek_v3", R"("rope_interleave": false)",
       "rope 192/64 half 10000 none"},
  };
  for (const auto &[type, members, expected] : cases) {
    Model model = read(type, members);
    EXPECT_EQ(summary(model), expected) << type;
    EXPECT_THAT(model.warnings, IsEmpty()) << type;
  }
}

TEST(Model, ALayerTypesOwnThetaWinsOverAFlatOne) {
  Model model = read("deepseek_v4", R"("compress_rope_theta": 160000,
      "rope_parameters": {"rope_type": "yarn", "factor": 16, "rope_theta": 1e4})");
  EXPECT_EQ(summary(model), "rope_compress 512/64 adjacent 160000 yarn; "
                            "rope_main 512/64 adjacent 10000 none");
}

TEST(Model, ReadsWhatPythonWrites) {
  Text members = R"("time_step_limit": [-Infinity, Infinity, NaN],
      "comment": "NaN \" Infinity", "quantization_config": {"}": {})";
  for (int layer = 0; layer < 30000; ++layer)
    members += ",\n\"" + std::to_string(layer) + "\": {}";
  EXPECT_EQ(summary(read("bamba", members + R"(}, "rope_theta": 7)")),
            "rope 128/64 half 7 none");
  EXPECT_THAT(tryRead("bamba", members), FailsWith("line 30002"));
  EXPECT_THAT(tryRead("bamba", R"("rope_theta": Infinity)"),
              FailsWith("rope_theta must be a number"));
}

TEST(Model, SaysWhereEachValueCameFrom) {
  Model model = read("gemma3", R"("torch_dtype": "float32", "text_config": {
      "head_dim": 128, "rope_scaling": {"rope_type": "linear", "factor": 8}})",
                     {{"angles", "f32"}});
  const ModelRope &rope = model.ropes.at(0);
  EXPECT_EQ(rope.find("head_dim")->source, "file: text_config.head_dim");
  EXPECT_EQ(rope.find("factor")->source,
            "file: text_config.rope_scaling.factor");
  EXPECT_EQ(rope.find("theta")->source, "default for gemma3");
  EXPECT_EQ(rope.find("dtype")->value, "f32");
  EXPECT_EQ(rope.find("angles")->source, userSource);
}

TEST(Model, LatentAttentionRotatesASlice) {
  Model model = read("deepseek_v3", R"("rope_scaling": {"type": "yarn",
      "factor": 40, "mscale": 1, "mscale_all_dim": 1})");
  const RopeConfig &config = model.ropes.at(0).config;
  EXPECT_EQ(model.headDim, 64);
  EXPECT_THAT((std::vector{config.headDim, config.rotaryOffset, config.kHeadDim,
                           config.kRotaryOffset}),
              ElementsAre(192, 128, 576, 512));
  EXPECT_EQ(config.pairing, RopePairing::Adjacent);
  EXPECT_EQ(ropeAmplitude(config.scaling), 1);
  EXPECT_THAT(model.notes, Contains(HasSubstr("softmax scale by 1.8738542")));
}

TEST(Model, YarnAddedByHandExtendsTheContext) {
  Model model = read("qwen2", R"("max_position_embeddings": 32768,
      "rope_scaling": {"type": "yarn", "factor": 4.0,
                       "original_max_position_embeddings": 32768})");
  EXPECT_EQ(model.ropes.at(0).context, 131072);
}

TEST(Model, ChoosesTheActivationKernel) {
  struct {
    Text type, members, expected;
  } cases[] = {
      {"llama", R"("hidden_act": "swish")", "silu_and_mul"},
      {"phi", "", "gelu_tanh"},
      {"falcon", "", "gelu"},
      {"bitnet", "", "relu2_and_mul"},
      {"gptj", R"("activation_function": "quick_gelu")", "quick_gelu"},
      {"gemma", R"("hidden_act": "gelu")", "gelu_tanh_and_mul"},
      {"gemma2", R"("hidden_activation": "gelu")", "gelu_and_mul"},
      {"gpt_oss", R"("hidden_act": "silu")", "swiglu_clamped"},
      {"deepseek_v4", "", "expr"},
  };
  for (const auto &[type, members, expected] : cases)
    EXPECT_EQ(read(type, members).activation.value().kernel, expected) << type;

  Model model = read("llama", R"("hidden_act": "prelu")");
  EXPECT_FALSE(model.activation);
  EXPECT_EQ(model.ropes.size(), 1u);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("'prelu'")));
}

TEST(Model, ANullSoftcapIsNone) {
  Model model = read("gemma2", R"("attn_logit_softcapping": null)");
  ASSERT_EQ(model.softcaps.size(), 1u);
  EXPECT_EQ(model.softcaps[0].find("cap")->value, "30");
}

TEST(Model, AnUnknownTypeNeedsThePairing) {
  Text members = R"("head_dim": 64, "hidden_act": "silu")";
  EXPECT_THAT(tryRead("novel", members),
              AllOf(FailsWith("'novel'"), FailsWith("pairing=half")));
  Model model = read("novel", members, {{"pairing", "adjacent"}});
  EXPECT_EQ(summary(model), "rope 64/64 adjacent 10000 none");
  EXPECT_THAT(model.warnings,
              ElementsAre(HasSubstr("is unknown"), HasSubstr("no rope_theta"),
                          HasSubstr("gated")));
}

TEST(Model, UserKeysReachTheirKernels) {
  Model model = read("llama", "",
                     {{"name", "tiny"},
                      {"theta", "5e5"},
                      {"gating", "tensors"},
                      {"dtype", "f16"}});
  EXPECT_EQ(model.ropes.at(0).name, "tiny_rope");
  EXPECT_EQ(model.ropes.at(0).config.theta, 500000);
  EXPECT_EQ(model.activation.value().spec().keys,
            (KeyMap{{"name", "tiny_silu_and_mul"},
                    {"gating", "tensors"},
                    {"dtype", "f16"}}));
}

TEST(Model, WarnsOfWhatItPassesOver) {
  std::tuple<Text, Text, Text> cases[] = {
      {"llama", R"("rope_theta": 1, "rope_parameters": {"rope_theta": 2})",
       "rope_parameters.rope_theta is '2', but rope_theta is '1'"},
      {"llama", R"("partial_rotary_factor": 0.5)", "rotates the whole head"},
      {"llama", R"("dtype": "int8")", "'int8'"},
      {"falcon", R"("alibi": true)", "no RoPE (file: alibi)"},
      {"gpt2", "", "no RoPE"},
  };
  for (const auto &[type, members, warning] : cases)
    EXPECT_THAT(read(type, members).warnings, ElementsAre(HasSubstr(warning)));
}

TEST(Model, NamesWhatIsWrongWithAConfig) {
  std::pair<Text, Text> cases[] = {
      {R"("head_dim": "128")", "head_dim must be a whole number"},
      {R"("head_dim": 64.5)", "head_dim must be a whole number"},
      {R"("head_dim": 1e30)", "head_dim must be a whole number"},
      {R"("head_dim": 100000)", "head_dim comes from file: head_dim"},
      {R"("head_dim": 33)", "cannot rotate 33 channels"},
      {R"("head_dim": 64, "head_dim": 64)", "duplicate key 'head_dim'"},
      {R"("num_attention_heads": 0)", "num_attention_heads above 0"},
      {R"("rope_theta": -1)", "theta comes from file: rope_theta"},
      {R"("partial_rotary_factor": 2)", "at most 1"},
      {R"("partial_rotary_factor": 0.001)", "no channel"},
      {R"("rope_scaling": 8)", "rope_scaling must be an object or null"},
      {R"("rope_scaling": {"type": "cubic"})", "unknown rope_type 'cubic'"},
      {R"("rope_scaling": {"type": "linear"})", "needs factor"},
      {R"("rope_scaling": {"type": "longrope", "short_factor": [1, null]})",
       "rope_scaling.short_factor must be a list of numbers"},
      {R"("rope_parameters": {"../up": {}})", "layer type '../up'"},
      {R"("text_config": [])", "text_config must be an object"},
      {R"("hidden_act": 3)", "hidden_act must be a string"},
      {R"("x": )" + Text(2000, '['), "nesting is deeper"},
  };
  for (const auto &[members, message] : cases)
    EXPECT_THAT(tryRead("llama", members), FailsWith(message)) << members;
  EXPECT_THAT(readModel("[]"), FailsWith("must be a JSON object"));
  EXPECT_THAT(readModel("{}"), FailsWith("no model_type"));
  EXPECT_THAT(tryRead("nanochat", "", {{"pairing", "half"}}),
              FailsWith("turn the other way"));
}

TEST(Model, ReadsSettingsForEachLayer) {
  Text layers =
      R"("layer_types": ["full_attention", "sliding_attention", "sliding_attention"], "partial_rotary_factors": [0.5, 1, 1], )";
  EXPECT_EQ(
      summary(read("step3p5", layers + R"("rope_theta": [5e6, 1e4, 1e4, 7])")),
      "rope_full_attention 128/64 half 5000000 none; rope_sliding_attention "
      "128/128 half 10000 none");
  EXPECT_EQ(
      summary(read(
          "step3p5",
          layers +
              R"("rope_theta": 300, "rope_scaling": {"rope_type": "linear", "factor": 2})")),
      "rope_full_attention 128/64 half 300 linear; rope_sliding_attention "
      "128/128 half 300 none");
  EXPECT_THAT(tryRead("step3p5", layers + R"("rope_theta": [1e4])"),
              FailsWith("each of 3 layers"));

  Model granite =
      read("granite_swa", R"("layer_rope_theta": [100, 0, 200, 100])");
  EXPECT_EQ(
      summary(granite),
      "rope_layer_0 128/128 half 100 none; rope_layer_2 128/128 half 200 none");
  EXPECT_THAT(granite.notes,
              AllOf(Contains(HasSubstr("layers 1 do not rotate")),
                    Contains(HasSubstr("layers 0, 3"))));
  EXPECT_THAT(granite.warnings, IsEmpty());

  EXPECT_EQ(
      summary(read(
          "molmo2",
          R"("num_hidden_layers": 2, "rope_scaling_layers": [1], "rope_scaling": {"rope_type": "linear", "factor": 2})")),
      "rope_layer_0 128/128 half 10000 none; rope_layer_1 128/128 half 10000 "
      "linear");
  EXPECT_EQ(read("step3p5", R"("swiglu_limits": [0, 7, null, 7])")
                .activationVariants.at(0)
                .name,
            "swiglu_limit_7");
}

TEST(Model, SaysWhatItDoesAndDoesNotKnow) {
  EXPECT_THAT(read("t5").warnings, ElementsAre(HasSubstr("has no RoPE")));
  EXPECT_EQ(
      read("t5", R"("feed_forward_proj": "gated-gelu")").activation->kernel,
      "gelu_tanh_and_mul");
  EXPECT_EQ(read("recurrent_gemma", R"("logits_soft_cap": 25.0)")
                .softcaps.at(0)
                .find("cap")
                ->value,
            "25");
  EXPECT_THAT(
      read("mistral", R"("rope_parameters": {"llama_4_scaling_beta": 0.0})")
          .warnings,
      IsEmpty());
  EXPECT_THAT(read("deepseek_v3").notes, Contains(HasSubstr("even")));
  EXPECT_THAT(read("deepseek_v2").notes, IsEmpty());
}
