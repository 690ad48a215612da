// From transformers' names for activations to the library's kernels.

#include "builders/model/ModelParts.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace lanewise;
using namespace lanewise::model;
using enum ValueType;

/// Empty if the library lacks the function.
static std::string libraryFunction(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::StringRef>(name)
      .Cases({"silu", "swish", "swiglu", "fast-swiglu"}, "silu")
      .Cases({"gelu", "gelu_python", "geglu"}, "gelu")
      .Cases({"gelu_pytorch_tanh", "gelu_python_tanh", "gelu_new", "gelu_fast",
              "gelu_accurate"},
             "gelu_tanh")
      .Cases({"relu", "reglu"}, "relu")
      .Cases({"relu2", "leaky_relu", "quick_gelu", "mish", "hardswish",
              "sigmoid", "tanh"},
             name)
      .Default("")
      .str();
}

/// The published formula of a function that the library lacks, or else empty.
static std::string formulaOf(llvm::StringRef name) {
  return llvm::StringSwitch<std::string>(name)
      .Case("gelu_10", "clamp(gelu(x), -10, 10)")
      .Case("laplace", "0.5 * erfc((0.707107 - x) / (0.282095 * sqrt(2)))")
      .Case("linear", "x")
      .Case("relu6", "clamp(x, 0, 6)")
      .Case("sqrtsoftplus", "sqrt(softplus(x))")
      .Case("xielu", "0.5 * x + (x > 0 ? softplus(alpha_p) * x * x : (0.5 + "
                     "softplus(alpha_n)) * (expm1(min(x, -1e-6)) - x))")
      .Default("");
}

static std::optional<Setting> readActivationName(ConfigReader &reader) {
  // Gemma's code reads this one, whatever hidden_act says.
  if (auto own = reader.find({"hidden_activation"}, Text))
    return own;
  // T5's configs name the function in this key, if not in dense_act_fn.
  auto projection = reader.find({"feed_forward_proj"}, Text);
  if (projection && projection->inFile && !reader.peek("dense_act_fn")) {
    llvm::StringRef name = projection->value.get_ref<const std::string &>();
    if (name == "gated-gelu")
      name = "gelu_new";
    name.consume_front("gated-");
    return Setting{name.str(), projection->source};
  }
  return reader.find({"hidden_act", "activation_function", "activation",
                      "dense_act_fn", "mlp_hidden_act",
                      "ffn_config.ffn_act_fn.name"},
                     Text);
}

static bool isGated(ConfigReader &reader, const std::string &name) {
  if (auto projection = reader.find({"feed_forward_proj"}, Text))
    return projection->text().starts_with("gated-");
  if (reader.family())
    return reader.family()->mlp != Mlp::Plain;
  if (name.ends_with("glu"))
    return true;
  bool gated = libraryFunction(name) == "silu";
  reader.warn(
      formatText("a config does not say whether the MLP is gated; as is "
                 "usual with {0}, it is assumed {1}to be. Give "
                 "activation=KERNEL to choose",
                 quote(name), gated ? "" : "not "));
  return gated;
}

static ModelKernel clampedSwiGlu(ConfigReader &reader) {
  ModelKernel result = {"swiglu_clamped", "swiglu_clamped"};
  result.set(reader.find({"swiglu_alpha"}, Number)->as("alpha"));
  result.set(reader.find({"swiglu_limit"}, Number)->as("limit"));
  if (reader.hasQuirk(Quirk::InterleavedGate))
    result.set({"gating", "interleaved", reader.defaultSource()});
  return result;
}

static ModelKernel gatedExpression(std::string name, std::string body,
                                   std::string source) {
  return {std::move(name),
          "expr",
          {{"body", std::move(body), std::move(source)},
           {"gating", "halves", "Lanewise's default"}}};
}

/// DeepSeek-V4 clamps as gpt-oss does, but multiplies as plain SwiGLU does.
static ModelKernel limitedSwiGlu(const Setting &limit) {
  ModelKernel result = gatedExpression(
      "swiglu_limited",
      formatText("silu(min(gate, {0})) * max(min(up, {0}), -{0})",
                 limit.text()),
      limit.source);
  result.set({"gating", "tensors", "Lanewise's default for this kernel"});
  return result;
}

/// Kimi's SiTU: SwiGLU with a soft cap on the gate's own factor, and on up.
static ModelKernel cappedSwiGlu(const std::optional<Setting> &gateCap,
                                const std::optional<Setting> &upCap,
                                std::string source) {
  return gatedExpression(
      "situ",
      formatText("softcap(gate, {0}) * sigmoid(gate) * {1}",
                 gateCap ? gateCap->text() : "1",
                 upCap ? formatText("softcap(up, {0})", upCap->text()) : "up"),
      std::move(source));
}

static ModelKernel publishedFormula(ConfigReader &reader, const Setting &name) {
  std::string formula = formulaOf(name.text());
  ModelKernel result = {name.text(), "expr", {{"body", formula, name.source}}};
  if (isGated(reader, name.text()))
    result = gatedExpression(name.text() + "_and_mul",
                             "x = gate; (" + formula + ") * up", name.source);
  if (name.text() == "xielu")
    result.set({"scalars", "alpha_p,alpha_n",
                "each layer's weights, as they are stored"});
  return result;
}

static std::optional<ModelKernel> chooseKernel(ConfigReader &reader,
                                               const Setting &name) {
  if (reader.family() && reader.family()->mlp == Mlp::Clamped) {
    reader.note(formatText("The config says {0}, but this model type always "
                           "uses the clamped SwiGLU.",
                           quote(name.text())));
    return clampedSwiGlu(reader);
  }
  if (name.text() == "situ")
    return cappedSwiGlu(reader.find({"activation_situ_beta"}, Number),
                        reader.find({"activation_situ_linear_beta"}, Number),
                        name.source);
  if (auto cap = reader.find({"mlp_gate_softcap"}, Number))
    return cappedSwiGlu(cap, reader.find({"mlp_up_softcap"}, Number),
                        cap->source);
  if (!formulaOf(name.text()).empty())
    return publishedFormula(reader, name);
  std::string function = libraryFunction(name.text());
  if (function.empty()) {
    reader.warn(formatText("the activation {0} ({1}) is not supported, so it "
                           "gets no kernel",
                           quote(name.text()), name.source));
    return std::nullopt;
  }
  if (function == "gelu" && reader.hasQuirk(Quirk::TanhGelu) &&
      !reader.peek("hidden_activation")) {
    reader.warn("hidden_act says 'gelu', but Gemma was trained with the tanh "
                "form, which is used; activation=gelu_and_mul gives the other");
    function = "gelu_tanh";
  }
  if (auto limit = reader.find({"swiglu_limit"}, Number);
      limit && limit->number() > 0 && function == "silu")
    return limitedSwiGlu(*limit);
  if (isGated(reader, name.text()))
    function += "_and_mul";
  return ModelKernel{function, function};
}

/// Step and Ling clamp some layers' SiLU after it is taken. Layers with a limit
/// of 0 or null keep the plain activation.
static void readLayerLimits(ConfigReader &reader, Model &model) {
  std::set<double> known;
  for (const char *key :
       {"swiglu_limits", "swiglu_limits_shared", "expert_swiglu_limit_list",
        "share_expert_swiglu_limit_list"}) {
    const Json *list = reader.peek(key);
    std::map<double, std::vector<std::string>> layersByLimit;
    for (size_t layer = 0; list && layer < list->size(); ++layer)
      if (auto limit = reader.find({formatText("{0}.{1}", key, layer)}, Number);
          limit && limit->number() > 0)
        layersByLimit[limit->number()].push_back(std::to_string(layer));
    for (const auto &[limit, layers] : layersByLimit) {
      std::string number = formatNumber(limit), name = "swiglu_limit_" + number;
      std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
      reader.note(formatText("By {0}, the layers {1} use {2}.", key,
                             llvm::join(layers, ", "), name));
      if (known.insert(limit).second)
        model.activationVariants.push_back(gatedExpression(
            name,
            formatText("min(silu(gate), {0}) * clamp(up, -{0}, {0})", number),
            "file: " + std::string(key)));
    }
  }
}

void model::readActivation(ConfigReader &reader, const KeyMap &userKeys,
                           Model &model) {
  std::optional<Setting> name = readActivationName(reader);
  if (name)
    model.hiddenAct = name->as("hidden_act");
  if (auto given = userKeys.find("activation"); given != userKeys.end())
    model.activation = {given->second, given->second};
  else if (name)
    model.activation = chooseKernel(reader, *name);
  else
    reader.warn("the config names no activation, so it gets no kernel; "
                "activation=KERNEL gives one");
  if (!userKeys.contains("activation"))
    readLayerLimits(reader, model);
}

void model::readSoftcaps(ConfigReader &reader, Model &model) {
  for (std::string logits : {"attn", "final"}) {
    std::vector<std::string> spellings = {logits + "_logit_softcapping"};
    if (logits == "final")
      llvm::append_values(spellings, "logits_soft_cap",
                          "output_logit_soft_cap");
    auto cap = reader.find(spellings, Number);
    if (cap && cap->number() != 0)
      model.softcaps.push_back(
          {logits + "_logit_softcap", "softcap", {cap->as("cap")}});
  }
}
