// From transformers' names for activations to the library's kernels.

#include "builders/model/ModelParts.h"
#include "support/Text.h"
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

static std::optional<Setting> readActivationName(ConfigReader &reader) {
  // Gemma's code reads this one, whatever hidden_act says.
  if (auto own = reader.find({"hidden_activation"}, Text))
    return own;
  return reader.find({"hidden_act", "activation_function", "activation",
                      "mlp_hidden_act", "ffn_config.ffn_act_fn.name"},
                     Text);
}

static bool isGated(ConfigReader &reader, const std::string &name) {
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

/// DeepSeek-V4 clamps as gpt-oss does, but multiplies as plain SwiGLU does.
static ModelKernel limitedSwiGlu(const Setting &limit) {
  ModelKernel result = {"swiglu_limited", "expr"};
  result.set({"body",
              formatText("silu(min(gate, {0})) * max(min(up, {0}), -{0})",
                         limit.text()),
              limit.source});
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
}

void model::readSoftcaps(ConfigReader &reader, Model &model) {
  for (std::string logits : {"attn", "final"}) {
    auto cap = reader.find({logits + "_logit_softcapping"}, Number);
    if (cap && cap->number() != 0)
      model.softcaps.push_back(
          {logits + "_logit_softcap", "softcap", {cap->as("cap")}});
  }
}
