// From a config's many spellings of RoPE to the keys of the `rope` kernel.

#include "builders/model/ModelParts.h"
#include "support/Text.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::model;
using enum ValueType;
using Kind = RopeScalingKind;

static const std::string originalKey = "original_max_position_embeddings";

static Setting derived(double value, std::string source) {
  return {value, std::move(source)};
}

static std::optional<Setting> findAxes(ConfigReader &reader) {
  return reader.find({"axes_dims_rope", "axes_dims", "axes_dim_rope"}, Numbers);
}

/// The width of an ordinary attention head.
static Setting readHeadDim(ConfigReader &reader, const KeyMap &userKeys) {
  if (auto given = userKeys.find("head_dim"); given != userKeys.end())
    return {parseInteger(given->second).value_or(0), std::string(userSource)};
  if (auto headDim = reader.find(
          {"head_dim", "kv_channels", "attention_head_dim", "d_kv"}, Count))
    return *headDim;
  auto hidden = reader.find(
      {"hidden_size", "n_embd", "n_embed", "d_model", "dim"}, Count);
  auto heads = reader.find(
      {"num_attention_heads", "n_head", "n_heads", "num_heads"}, Count);
  if (hidden && heads && heads->count() > 0)
    return {hidden->count() / heads->count(),
            formatText("{0} ({1}) / {2} heads ({3})", hidden->count(),
                       hidden->source, heads->count(), heads->source)};
  if (reader.hasQuirk(Quirk::NoRope))
    return {0};
  if (std::optional<Setting> axes = findAxes(reader)) {
    int64_t sum = 0;
    for (const Json &width : axes->value)
      sum += std::clamp<int64_t>(asInteger(width).value_or(0), 0, INT32_MAX);
    return {sum, formatText("the sum of the axes ({0})", axes->source)};
  }
  reader.reject("the head size is unknown: the config needs head_dim, or "
                "hidden_size and num_attention_heads above 0");
  return {0};
}

namespace {
/// Concludes the RoPE of one layer type.
class LayerReader {
public:
  LayerReader(ConfigReader &reader, const RopeLayer &layer)
      : reader(reader), layer(layer) {
    rope.kernel = "rope";
    rope.name = layer.type.empty() ? "rope" : "rope_" + layer.type;
    rope.name += layer.suffix;
    rope.layerType = layer.type;
  }

  /// Returns false for a model without latent attention.
  bool readLatentGeometry();
  void readGeometry(const Setting &modelHeadDim);
  void readPairing(bool isLatent);
  void readFrequencies();
  void readSections();
  /// Longrope gives two RoPEs, and any other scaling one.
  void appendTo(std::vector<ModelRope> &ropes);

  int64_t rotaryWidth() const { return rotaryDim; }

private:
  std::optional<Setting> find(std::string_view key, ValueType type,
                              std::initializer_list<std::string> others = {}) {
    return reader.find(layer.spellings(key, others), type);
  }
  /// This layer's entry, if the config lists `key` layer by layer.
  std::optional<Setting> findListed(const char *key) {
    return layer.index
               ? reader.find({formatText("{0}.{1}", key, *layer.index)}, Number)
               : std::nullopt;
  }
  void conclude(std::string key, const Setting &setting) {
    rope.set(setting.as(std::move(key)));
  }

  std::optional<Setting> findOverride(const std::string &key);
  std::optional<Setting> findSize(const std::string &key) {
    std::optional<Setting> shared = reader.find({key}, Count),
                           own = findOverride(key);
    return own ? own : shared;
  }
  Setting readLayerHeadDim(const Setting &modelHeadDim);
  Setting readRotaryDim(const Setting &headDim);
  Setting readTheta();
  Setting readScalingKind();
  void readScalingKeys();
  void readStretch(const std::optional<Setting> &context);

  ConfigReader &reader;
  const RopeLayer &layer;
  ModelRope rope;
  int64_t rotaryDim = 0;
  Kind kind = Kind::None;
  double factor = 1;
  int64_t originalContext = 0;
};
} // namespace

/// Each head of q is its plain channels, then the rotating ones. All heads
/// share one k, which follows the compressed keys and values in their row.
bool LayerReader::readLatentGeometry() {
  auto rotating = findSize("qk_rope_head_dim");
  auto plain = findSize("qk_nope_head_dim");
  if (!rotating || !plain || rotating->count() == 0)
    return false;
  Setting latent = findSize("kv_lora_rank").value_or(*plain);
  rotaryDim = rotating->count();
  conclude("head_dim",
           {plain->count() + rotaryDim, "rotary_offset + rotary_dim"});
  conclude("rotary_dim", *rotating);
  conclude("rotary_offset", *plain);
  conclude("k_head_dim",
           {latent.count() + rotaryDim, "k_rotary_offset + rotary_dim"});
  conclude("k_rotary_offset", latent);
  // Where a config has this key too, it says the same again.
  find("partial_rotary_factor", Number, {"partial_rotary_factor"});
  return true;
}

/// A size that the config gives this layer type alone.
std::optional<Setting> LayerReader::findOverride(const std::string &key) {
  const Json *overrides = reader.peek("per_layer_config");
  const Json *types = reader.peek("layer_types");
  if (overrides && overrides->is_object() && types && types->is_array()) {
    for (const auto &[number, unused] : overrides->items()) {
      uint64_t index = parseUnsigned(number).value_or(UINT64_MAX);
      if (index < types->size() && (*types)[index] == layer.type)
        if (auto own =
                reader.find({"per_layer_config." + number + "." + key}, Count))
          return own;
    }
    return std::nullopt;
  }
  return layer.type == "sliding_attention" ? reader.find({"swa_" + key}, Count)
                                           : std::nullopt;
}

/// Gemma 4's full_attention layers have wider heads.
Setting LayerReader::readLayerHeadDim(const Setting &modelHeadDim) {
  if (auto own = findOverride("head_dim"))
    return *own;
  if (layer.type != "full_attention" || reader.peek("per_layer_config"))
    return modelHeadDim;
  return reader.find({"global_head_dim"}, Count).value_or(modelHeadDim);
}

Setting LayerReader::readRotaryDim(const Setting &headDim) {
  auto type = find("rope_type", Text);
  auto share = find("partial_rotary_factor", Number,
                    {"partial_rotary_factor", "rotary_pct", "rope_pct"});
  if (auto listed = findListed("partial_rotary_factors"))
    share = listed;
  auto width = reader.find({"rotary_dim", "qk_rope_head_dim"}, Count);
  if (width && width->count() == 0)
    width.reset();
  // With proportional scaling all pairs keep their places, and the share says
  // how many have a frequency.
  if ((!share && !width) || (type && type->text() == "proportional"))
    return {headDim.value, "the whole head"};
  if (width && !(share && share->inFile))
    return *width;

  if (share->number() <= 0 || share->number() > 1) {
    reader.reject(formatText("the share of a head that rotates is {0} ({1}), "
                             "but must be above 0 and at most 1",
                             share->text(), share->source));
    return headDim;
  }
  Setting rotating = {
      static_cast<int64_t>(headDim.count() * share->number()),
      formatText("head_dim * {0} ({1})", share->text(), share->source)};
  if (width && width->inFile && width->value != rotating.value)
    reader.warn(formatText(
        "{0} channels rotate, as {1} says, and not {2} ({3})", rotating.text(),
        rotating.source, width->text(), width->source));
  if (share->number() < 1 && reader.family() &&
      reader.family()->rotaryFraction == 0)
    reader.warn(formatText(
        "{0} channels rotate, as {1} says, but transformers rotates the whole "
        "head of this model type; rotary_dim=0 gives that",
        rotating.text(), rotating.source));
  return rotating;
}

void LayerReader::readGeometry(const Setting &modelHeadDim) {
  Setting headDim = readLayerHeadDim(modelHeadDim);
  conclude("head_dim", headDim);
  Setting rotating = readRotaryDim(headDim);
  rotaryDim = rotating.count();
  // As a key, 0 would mean the whole head.
  if (rotaryDim == 0)
    reader.reject(formatText("no channel of a head of {0} ({1}) would rotate",
                             headDim.text(), headDim.source));
  conclude("rotary_dim", rotating);
  if (reader.hasQuirk(Quirk::DeepSeekV4))
    conclude("rotary_offset",
             {headDim.count() - rotaryDim,
              "the end of the head, " + reader.defaultSource()});
}

void LayerReader::readPairing(bool isLatent) {
  if (!reader.family())
    return;
  RopePairing pairing = reader.family()->pairing;
  std::string source = reader.defaultSource();
  if (isLatent) {
    if (auto interleave = reader.find({"rope_interleave"}, Flag)) {
      pairing = interleave->flag() ? RopePairing::Adjacent : RopePairing::Half;
      source = interleave->source;
    }
  } else if (auto latent = reader.find({"use_mla"}, Flag);
             latent && !latent->flag()) {
    // DeepSeek's small vision models fall back on Llama's attention.
    pairing = RopePairing::Half;
    source = latent->source;
  }
  conclude("pairing", {nameOf(pairing), source});
  if (isLatent && pairing == RopePairing::Adjacent &&
      !reader.hasQuirk(Quirk::KeepsPairsInPlace))
    reader.note("transformers writes this model's rotated channels as all the "
                "even ones and then all the odd ones, while the kernel leaves "
                "each in its place. Attention scores are the same, but q, k "
                "and the cache differ, so do not mix the two.");
}

Setting LayerReader::readTheta() {
  std::vector<std::string> paths =
      layer.spellings("rope_theta", {"rotary_emb_base", layer.thetaKey,
                                     "attn_config.rope_theta"});
  // A theta that names no layer type is not for one with a key of its own.
  if (layer.thetaKey != "rope_theta")
    for (const char *flat :
         {"rope_scaling.rope_theta", "rope_parameters.rope_theta"}) {
      std::erase(paths, flat);
      // DeepSeek V4's code drops it for both of its layer types.
      if (reader.hasQuirk(Quirk::DeepSeekV4))
        reader.peek(flat);
    }
  std::optional<Setting> theta = findListed("rope_theta");
  if (theta)
    std::erase(paths, "rope_theta");
  std::optional<Setting> shared = reader.find(paths, Number);
  if (auto own = findListed("layer_rope_theta"))
    theta = own;
  if (!theta)
    theta = shared;
  if (!theta) {
    reader.warn("the config gives no rope_theta; 10000 is assumed");
    theta = derived(RopeConfig().theta, "assumed");
  }
  if (auto ratio = reader.find({"rope_ratio"}, Number))
    return derived(theta->number() * ratio->number(),
                   formatText("{0} ({1}) * {2} ({3})", theta->text(),
                              theta->source, ratio->text(), ratio->source));
  return *theta;
}

Setting LayerReader::readScalingKind() {
  std::vector<std::string> paths;
  for (const std::string &block : layer.blocks)
    paths.insert(paths.end(), {block + ".rope_type", block + ".type"});
  std::optional<Setting> type = reader.find(paths, Text);
  if (!type)
    return {nameOf(kind), "no rope_type in the file"};
  if (!layer.isScaled)
    return {nameOf(kind), "not among rope_scaling_layers"};

  static const std::map<std::string, Kind> kinds = {
      {"default", Kind::None},
      {"mrope", Kind::None},
      {"linear", Kind::Linear},
      {"dynamic", Kind::Dynamic},
      {"llama3", Kind::Llama3},
      {"yarn", Kind::Yarn},
      {"longrope", Kind::LongRope},
      {"su", Kind::LongRope},
      {"proportional", Kind::Proportional}};
  auto known = kinds.find(type->text());
  if (known == kinds.end()) {
    auto names = llvm::to_vector_of<std::string>(llvm::make_first_range(kinds));
    reader.reject(unknownChoice("rope_type", type->text(), names)
                      .in(type->source)
                      .message());
    return *type;
  }
  kind = known->second;
  if (kind == Kind::Yarn && reader.hasQuirk(Quirk::YarnIsLongRope))
    kind = Kind::LongRope;
  return {nameOf(kind), type->source};
}

/// Concludes the original context and the factor, which may follow from it.
void LayerReader::readStretch(const std::optional<Setting> &context) {
  std::optional<Setting> original = context;
  if (kind != Kind::Dynamic &&
      llvm::is_contained(scalingKeys(kind), originalKey)) {
    // Phi-3 keeps it at the top level, which transformers lets win.
    std::vector<std::string> paths = layer.spellings(originalKey);
    paths.insert(paths.begin(), originalKey);
    if (auto given = reader.find(paths, Count))
      original = given;
  }
  if (original && llvm::is_contained(scalingKeys(kind), originalKey)) {
    originalContext = original->count();
    conclude(originalKey, *original);
  }
  std::optional<Setting> given = find("factor", Number);
  if (!given && context && originalContext > 0 &&
      (kind == Kind::Yarn || kind == Kind::LongRope))
    given = derived(context->number() / originalContext,
                    formatText("{0} ({1}) / {2}", context->text(),
                               context->source, originalKey));
  if (!given)
    return;
  factor = given->number();
  conclude("factor", *given);
  // Users add yarn to a config and leave max_position_embeddings as it was.
  double stretched = std::min(factor * originalContext, 0x1p53);
  if (kind == Kind::Yarn && stretched > rope.context) {
    rope.context = static_cast<int64_t>(stretched);
    rope.contextSource = "factor * " + originalKey;
  }
}

void LayerReader::readScalingKeys() {
  static constexpr std::pair<const char *, ValueType> keys[] = {
      {"low_freq_factor", Number}, {"high_freq_factor", Number},
      {"beta_fast", Number},       {"beta_slow", Number},
      {"mscale", Number},          {"mscale_all_dim", Number},
      {"truncate", Flag},          {"short_factor", Numbers},
      {"long_factor", Numbers},    {"partial_rotary_factor", Number}};
  for (auto [key, type] : keys)
    if (llvm::is_contained(scalingKeys(kind), key))
      if (auto setting = find(key, type))
        conclude(key, *setting);
  if (kind != Kind::Yarn && kind != Kind::LongRope)
    return;
  if (auto mscale = find("mscale_all_dim", Number);
      mscale && mscale->number() != 0 && factor > 1 && rope.find("k_head_dim"))
    reader.note(formatText(
        "Attention multiplies its softmax scale by {0:f7}, for mscale_all_dim.",
        std::pow(0.1 * mscale->number() * std::log(factor) + 1, 2)));
  if (auto amplitude = find("attention_factor", Number))
    conclude("attention_factor", *amplitude);
  else if (reader.hasQuirk(Quirk::DeepSeekV4))
    conclude("attention_factor", {1, reader.defaultSource()});
}

void LayerReader::readFrequencies() {
  Setting theta = readTheta();
  Setting scaling = readScalingKind();
  // Hunyuan's `alpha` is NTK scaling by a fixed amount, which only moves theta.
  if (auto alpha =
          kind == Kind::Dynamic ? find("alpha", Number) : std::nullopt) {
    theta =
        derived(theta.number() *
                    std::pow(alpha->number(), rotaryDim / (rotaryDim - 2.0)),
                formatText("{0} ({1}), raised by alpha {2} ({3})", theta.text(),
                           theta.source, alpha->text(), alpha->source));
    kind = Kind::None;
    scaling = {nameOf(kind), "alpha takes its place"};
  }
  conclude("theta", theta);
  conclude("scaling", scaling);

  auto context =
      find("max_position_embeddings", Count,
           {"max_position_embeddings", "n_positions", "max_seq_len",
            "seq_length", "max_sequence_length", "rope_max_seq_len"});
  // All axes share one table, which must serve the longest.
  if (auto lengths = reader.find({"axes_lens"}, Numbers))
    context = reader.find(
        {formatText("axes_lens.{0}", llvm::max_element(lengths->value) -
                                         lengths->value.begin())},
        Count);
  if (context) {
    rope.context = context->count();
    rope.contextSource = context->source;
  }
  if (kind == Kind::None)
    return;
  readStretch(context);
  readScalingKeys();
}

void LayerReader::readSections() {
  if (auto axes = findAxes(reader))
    return conclude("axes_dims", *axes);
  if (int64_t side = rotaryDim / 6 * 2; reader.hasQuirk(Quirk::Wan))
    return conclude("axes_dims",
                    {Json{rotaryDim - 2 * side, side, side},
                     "time, height and width, " + reader.defaultSource()});
  auto sections = find("mrope_section", Numbers, {"mrope_section"});
  if (!sections)
    return;
  conclude("mrope_section", *sections);
  // Qwen3-Omni's config says it twice, once as "interleaved".
  std::vector<std::string> paths =
      layer.spellings("mrope_interleaved", {"mrope_interleaved"});
  llvm::append_range(paths, layer.spellings("interleaved"));
  conclude("mrope_interleaved",
           reader.find(paths, Flag)
               .value_or(Setting{false, reader.defaultSource()}));
}

void LayerReader::appendTo(std::vector<ModelRope> &ropes) {
  if (kind != Kind::LongRope)
    return ropes.push_back(rope);
  for (bool isLong : {false, true}) {
    ModelRope &variant = ropes.emplace_back(rope);
    variant.variant = isLong ? "long" : "short";
    variant.name += "_" + variant.variant;
    variant.context =
        isLong ? std::max(rope.context, originalContext + 1) : originalContext;
    if (!isLong)
      variant.contextSource = originalKey;
    variant.set({"sequence_length", std::to_string(variant.context),
                 formatText("for sequences {0} {1} tokens",
                            isLong ? "above" : "up to", originalContext)});
    // Phi-3.5-MoE gives the amplitude of each.
    if (auto amplitude = find(variant.variant + "_mscale", Number))
      variant.set(amplitude->as("attention_factor"));
  }
}

/// Reports what the model does beside the rotation of q and k.
static void readSurroundings(ConfigReader &reader, const RopeLayer &layer) {
  if (auto beta = reader.find(layer.spellings("llama_4_scaling_beta"), Number);
      beta && beta->number() != 0)
    reader.warn("llama_4_scaling_beta scales q by its position after RoPE; "
                "the kernel does not do that");
  if (const Json *turnsV = reader.peek("rotary_value");
      turnsV && *turnsV == true)
    reader.note("v rotates too: launch the kernel on it as well.");
  if (reader.peek("no_rope_layers") &&
      (!reader.family() || reader.family()->note.empty()))
    reader.note("The layers that rotate are chosen by no_rope_layers.");
}

void model::readRopes(ConfigReader &reader, llvm::ArrayRef<RopeLayer> layers,
                      const KeyMap &userKeys, Model &model) {
  if (layers.empty())
    model.headDim = readHeadDim(reader, userKeys).count();
  for (const RopeLayer &layer : layers) {
    LayerReader layerReader(reader, layer);
    bool isLatent = layerReader.readLatentGeometry();
    if (isLatent) {
      model.headDim = layerReader.rotaryWidth();
    } else {
      Setting headDim = readHeadDim(reader, userKeys);
      model.headDim = headDim.count();
      layerReader.readGeometry(headDim);
    }
    layerReader.readPairing(isLatent);
    layerReader.readFrequencies();
    layerReader.readSections();
    layerReader.appendTo(model.ropes);
    readSurroundings(reader, layer);
  }
}
