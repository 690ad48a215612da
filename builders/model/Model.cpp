// Finds the text model in a config, and puts its parts together.

#include "lanewise/builders/model/Model.h"

#include "builders/model/ConfigText.h"
#include "builders/model/ModelParts.h"
#include "builders/model/UnknownKeys.h"
#include "lanewise/builders/Kernel.h"
#include "lanewise/builders/KeyReader.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;

void ModelKernel::set(Finding finding) {
  auto same = std::ranges::find(findings, finding.name, &Finding::name);
  if (same == findings.end())
    findings.push_back(std::move(finding));
  else
    *same = std::move(finding);
}

const Finding *ModelKernel::find(std::string_view key) const {
  auto found = std::ranges::find(findings, key, &Finding::name);
  return found == findings.end() ? nullptr : &*found;
}

Spec ModelKernel::spec() const {
  Spec result = {kernel, {{"name", name}}};
  for (const Finding &finding : findings)
    result.keys[finding.name] = finding.value;
  return result;
}

template <typename Kernel, typename Owner>
static std::vector<Kernel *> kernelsOf(Owner &model) {
  std::vector<Kernel *> all;
  llvm::append_range(all, llvm::make_pointer_range(model.ropes));
  if (model.activation)
    all.push_back(&*model.activation);
  llvm::append_range(all, llvm::make_pointer_range(model.activationVariants));
  llvm::append_range(all, llvm::make_pointer_range(model.softcaps));
  llvm::append_range(all, llvm::make_pointer_range(model.fusedForms));
  llvm::append_range(all, llvm::make_pointer_range(model.layerSteps));
  return all;
}

std::vector<ModelKernel *> Model::kernels() {
  return kernelsOf<ModelKernel>(*this);
}

std::vector<const ModelKernel *> Model::kernels() const {
  return kernelsOf<const ModelKernel>(*this);
}

Status Model::checkWarnings() const {
  if (!isStrict || warnings.empty())
    return {};
  return invalidArgument("strict makes each warning an error:\n  " +
                         llvm::join(warnings, "\n  "));
}

/// From the text model out to the whole file.
static Result<std::vector<Level>> findLevels(const Json &file) {
  if (!file.is_object())
    return invalidArgument(
        formatText("a config must be a JSON object, but this is of type {0}",
                   file.type_name()));
  std::vector<Level> levels = {{&file, ""}};
  for (const char *key :
       {"thinker_config", "text_config", "llm_config", "language_config"}) {
    const Json *inner = lookUp(*levels.front().object, key);
    if (!inner)
      continue;
    std::string path = levels.front().prefix + key;
    if (!inner->is_object())
      return wrongValue(path, *inner, "an object or null");
    levels.insert(levels.begin(), {inner, path + "."});
  }
  // Other configs have a flag or a name under this key.
  if (const Json *decoder = lookUp(file, "decoder");
      decoder && decoder->is_object() && levels.size() == 1)
    levels.insert(levels.begin(), {decoder, "decoder."});
  return levels;
}

/// The innermost string under one of `keys`.
static Result<std::optional<Finding>>
findInherited(const std::vector<Level> &levels,
              std::initializer_list<const char *> keys) {
  for (const Level &level : levels) {
    for (const char *key : keys) {
      const Json *value = lookUp(*level.object, key);
      if (value && !value->is_string())
        return wrongValue(level.prefix + key, *value, "a string");
      if (value && !value->get<std::string>().empty())
        return Finding{*keys.begin(), value->get<std::string>(),
                       "file: " + level.prefix + key};
    }
  }
  return std::nullopt;
}

/// Null for a type that is not known, which needs the user's pairing.
static Result<const ModelFamily *> chooseFamily(const Finding &type,
                                                const KeyMap &userKeys) {
  if (const ModelFamily *family = findModelFamily(type.value))
    return family;
  if (std::string_view why = whyRopeIsUnsupported(type.value); !why.empty())
    return unsupported(formatText("the RoPE of {0} is not supported: {1}",
                                  quote(type.value), why));
  if (userKeys.contains("pairing"))
    return nullptr;
  return invalidArgument(formatText(
      "{0}, so the pairing is not known: give pairing=half (channel j turns "
      "with j + R/2, as in Llama) or pairing=adjacent (2j with 2j + 1, as in "
      "GPT-J). `lanewise model --types` lists the known types",
      type.value.empty() ? "the config has no model_type"
                         : formatText("unknown model_type {0} ({1})",
                                      quote(type.value), type.source)));
}

static Result<Finding> readDataType(ConfigReader &reader,
                                    const std::vector<Level> &levels) {
  using enum ElementType;
  LW_ASSIGN(std::optional<Finding> given,
            findInherited(levels, {"dtype", "torch_dtype"}));
  Finding fallback = {"dtype", "bf16", "Lanewise's default"};
  if (!given)
    return fallback;
  std::optional<ElementType> type = parseElementType(given->value);
  if (type && llvm::is_contained({BF16, F16, F32}, *type))
    return Finding{"dtype", std::string(nameOf(*type)), given->source};
  reader.warn(formatText("no kernel takes the type {0} ({1}); bf16 is used",
                         quote(given->value), given->source));
  return fallback;
}

/// The kernels that a user's key is meant for.
static std::vector<ModelKernel *> kernelsThatTake(std::string_view key,
                                                  Model &model) {
  if (llvm::is_contained<std::string_view>(
          {"dtype", "accuracy", "assume_finite", "aligned", "replay_slots",
           "dst_mode", "backward"},
          key))
    return model.kernels();
  if (isRopeKey(key) || llvm::is_contained<std::string_view>(
                            {"qk_norm", "qk_norm_over", "eps", "kv_cache",
                             "cache_dtype", "cache_scales", "slot_dtype",
                             "v_head_dim", "in_place", "cos_sin", "batched"},
                            key)) {
    auto ropes = llvm::make_pointer_range(model.ropes);
    return {ropes.begin(), ropes.end()};
  }
  std::vector<ModelKernel *> kernels;
  if (model.activation)
    kernels.push_back(&*model.activation);
  llvm::append_range(kernels,
                     llvm::make_pointer_range(model.activationVariants));
  return kernels;
}

static void applyUserKeys(const KeyMap &userKeys, Model &model) {
  for (const auto &[key, value] : userKeys) {
    if (key == "name") {
      for (ModelKernel *kernel : model.kernels())
        kernel->name.insert(0, value + "_");
    } else if (key != "activation") {
      std::vector<ModelKernel *> kernels = kernelsThatTake(key, model);
      if (kernels.empty())
        model.warnings.push_back(formatText(
            "no kernel of this model takes the key {0}", quote(key)));
      for (ModelKernel *kernel : kernels)
        kernel->set({key, value, std::string(userSource)});
    }
  }
}

/// An error names the kernel's keys, so it also says where those came from.
static Status readConfigOf(ModelRope &rope) {
  Result<RopeConfig> config = ropeConfigOf(rope.spec().keys);
  if (config.ok()) {
    rope.config = *std::move(config);
    return {};
  }
  std::string message = config.status().message();
  for (const Finding &finding : rope.findings)
    if (llvm::StringRef(config.status().message()).contains(finding.name))
      message +=
          formatText("\n  {0} comes from {1}", finding.name, finding.source);
  return invalidArgument(message).in(rope.name);
}

static Result<bool> takeStrict(KeyMap &userKeys) {
  KeyMap own;
  own.insert(userKeys.extract("strict"));
  KeyReader reader(own);
  bool isStrict = reader.flag("strict", false);
  LW_TRY(reader.finish());
  return isStrict;
}

/// The pairing that the RoPEs will have; empty if there are none.
static std::string pairingOf(const Model &model, const KeyMap &userKeys) {
  if (auto given = userKeys.find("pairing"); given != userKeys.end())
    return given->second;
  return model.ropes.empty() ? "" : model.ropes.front().find("pairing")->value;
}

Result<Model> lanewise::readModel(std::string_view configText,
                                  const KeyMap &keys) {
  StandardFloats standardFloats;
  Model model;
  KeyMap userKeys = keys;
  LW_ASSIGN(model.isStrict, takeStrict(userKeys));
  LW_ASSIGN(UnknownKeys unknownKeys, UnknownKeys::take(userKeys));
  LW_ASSIGN(Json file, parseConfig(configText));
  LW_TRY(unknownKeys.rename(file));
  LW_ASSIGN(std::vector<Level> levels, findLevels(file));
  LW_ASSIGN(std::optional<Finding> type, findInherited(levels, {"model_type"}));
  // diffusers names a model by its class.
  if (const Json *name = lookUp(file, "_class_name");
      name && name->is_string() &&
      (!type || findModelFamily(name->get<std::string>())))
    type = Finding{"model_type", name->get<std::string>(), "file: _class_name"};
  model.type = type.value_or(Finding{"model_type", "", "not in the file"});
  LW_ASSIGN(const ModelFamily *family, chooseFamily(model.type, userKeys));

  ConfigReader reader(*levels.front().object, levels.front().prefix,
                      model.type.value, family);
  if (!family)
    reader.warn(formatText("the model type {0} is unknown, so only what the "
                           "file says is used",
                           quote(model.type.value)));
  else if (!family->note.empty())
    reader.note(std::string(family->note));
  std::vector<RopeLayer> layers = findRopeLayers(reader);
  readRopes(reader, layers, userKeys, model);
  readActivation(reader, userKeys, model);
  readSoftcaps(reader, model);
  readLayerSteps(reader, model);
  const Json *quantization = nullptr;
  for (const Level &level : levels)
    quantization = quantization ? quantization
                                : lookUp(*level.object, "quantization_config");
  Fusions fusions = readFusions(reader, model.type.value, quantization);
  LW_ASSIGN(Finding dataType, readDataType(reader, levels));
  if (!layers.empty())
    unknownKeys.check(reader, levels, layers, pairingOf(model, userKeys));
  LW_TRY(reader.finish(model));

  for (ModelKernel *kernel : model.kernels())
    kernel->set(dataType);
  applyUserKeys(userKeys, model);
  for (ModelRope &rope : model.ropes)
    LW_TRY(readConfigOf(rope));
  for (const ModelKernel *kernel : model.kernels())
    LW_TRY(buildKernel(kernel->spec()).status());
  addFusedForms(fusions, model);
  LW_TRY(model.checkWarnings());
  return model;
}
