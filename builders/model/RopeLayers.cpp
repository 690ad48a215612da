// New configs key `rope_parameters` by layer type. Old ones have one flat
// `rope_scaling`, and the family decides which layers it is for.

#include "builders/model/RopeLayers.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;
using Layers = std::map<std::string, RopeLayer>;

static constexpr size_t maxLayerTypes = 16;
static constexpr size_t maxLayerTypeLength = 40;

std::vector<std::string>
RopeLayer::spellings(std::string_view key,
                     std::initializer_list<std::string> others) const {
  std::vector<std::string> paths;
  paths.reserve(blocks.size() + others.size());
  for (const std::string &block : blocks)
    paths.push_back(formatText("{0}.{1}", block, key));
  paths.insert(paths.end(), others);
  return paths;
}

/// What turns RoPE off; empty if nothing does.
static std::string findReasonForNoRope(ConfigReader &reader) {
  if (reader.hasQuirk(Quirk::NoRope))
    return reader.defaultSource();
  if (auto alibi = reader.find({"alibi"}, ValueType::Flag);
      alibi && alibi->flag())
    return alibi->source;
  if (auto rotary = reader.find({"rotary", "use_mem_rope"}, ValueType::Flag);
      rotary && !rotary->flag())
    return rotary->source;
  auto kind = reader.find({"position_embedding_type"}, ValueType::Text);
  if (kind && !llvm::StringRef(kind->text()).contains("rope") &&
      kind->text() != "rotary")
    return kind->source;
  return "";
}

bool model::isLayerTypeName(llvm::StringRef name) {
  return !name.empty() && name.size() <= maxLayerTypeLength &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

/// The layer types that a family has even where its config does not name them.
static std::vector<RopeLayer> impliedLayers(ConfigReader &reader) {
  if (reader.peek("rope_local_base_freq"))
    return {{"full_attention"},
            {"sliding_attention", {}, "rope_local_base_freq", false}};
  if (reader.peek("swa_rope_theta"))
    return {{"full_attention"}, {"sliding_attention", {}, "swa_rope_theta"}};
  if (reader.peek("local_rope_theta"))
    return {{"full_attention", {}, "global_rope_theta"},
            {"sliding_attention", {}, "local_rope_theta"}};
  if (reader.hasQuirk(Quirk::ScalesFullLayers) ||
      (reader.hasQuirk(Quirk::Step) && reader.peek("rope_scaling")))
    return {{"full_attention"}, {"sliding_attention", {}, "rope_theta", false}};
  if (reader.hasQuirk(Quirk::DeepSeekV4))
    return {{"compress", {}, "compress_rope_theta"},
            {"main", {}, "rope_theta", false}};
  return {};
}

/// The layer types that `block` has an object for; none if it is flat.
static std::vector<std::string>
namedTypes(ConfigReader &reader, const std::string &path, const Json &block) {
  std::vector<std::string> types;
  for (const auto &[key, value] : block.items()) {
    if (!value.is_object())
      continue;
    if (!isLayerTypeName(key) || types.size() == maxLayerTypes) {
      reader.reject(formatText("{0} has the layer type {1}; it may have up to "
                               "{2}, each named by up to {3} letters, digits "
                               "and underscores",
                               path, quote(key), maxLayerTypes,
                               maxLayerTypeLength));
      break;
    }
    reader.peek(path + "." + key);
    types.push_back(key);
  }
  return types;
}

/// A config may carry settings for a layer type that it does not use.
static void dropUnusedTypes(ConfigReader &reader, Layers &layers,
                            llvm::ArrayRef<std::string> flatBlocks) {
  const Json *used = reader.peek("layer_types");
  if (!used)
    return;
  if (!used->is_array())
    return reader.rejectValue("layer_types", *used, "a list");
  auto isUnused = [&](const auto &layer) {
    return llvm::count(*used, Json(layer.first)) == 0;
  };
  if (llvm::all_of(layers, isUnused))
    return;
  // The keys that only such a type would read are not unknown ones.
  for (const auto &[type, layer] : llvm::make_filter_range(layers, isUnused))
    reader.peek(layer.thetaKey);
  std::erase_if(layers, isUnused);
  if (llvm::none_of(llvm::make_second_range(layers),
                    std::mem_fn(&RopeLayer::takesFlatBlocks)))
    for (const std::string &block : flatBlocks)
      for (const ConfigReader::Member &member : reader.unreadMembers(block))
        reader.peek(block + "." + member.key);
}

std::vector<RopeLayer> model::findRopeLayers(ConfigReader &reader) {
  if (std::string reason = findReasonForNoRope(reader); !reason.empty()) {
    reader.warn(formatText("this model has no RoPE ({0})", reason));
    return {};
  }
  Layers layers;
  for (const RopeLayer &layer : impliedLayers(reader))
    layers[layer.type] = layer;

  std::vector<std::string> flatBlocks;
  for (std::string path : {"rope_scaling", "rope_parameters"}) {
    const Json *block = reader.peek(path);
    if (!block)
      continue;
    if (!block->is_object()) {
      reader.rejectValue(path, *block, "an object or null");
      continue;
    }
    std::vector<std::string> types = namedTypes(reader, path, *block);
    if (types.empty())
      flatBlocks.push_back(path);
    for (const std::string &type : types) {
      layers[type].type = type;
      layers[type].blocks.push_back(path + "." + type);
    }
  }
  if (layers.empty())
    return splitByLayer(reader, {{"", flatBlocks}});

  dropUnusedTypes(reader, layers, flatBlocks);
  std::vector<RopeLayer> result;
  for (auto &[type, layer] : layers) {
    if (layer.takesFlatBlocks)
      layer.blocks.insert(layer.blocks.begin(), flatBlocks.begin(),
                          flatBlocks.end());
    result.push_back(std::move(layer));
  }
  return splitByLayer(reader, std::move(result));
}
