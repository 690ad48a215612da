// Some configs list a RoPE setting for each layer. Layers of one type whose
// entries agree share a RoPE.

#include "builders/model/RopeLayers.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;

namespace {
struct LayerGroup {
  /// The entries that its layers have in common.
  Json entries;
  RopeLayer rope;
  std::vector<std::string> members;
};
} // namespace

static const Json *peekList(ConfigReader &reader, const char *key) {
  const Json *list = reader.peek(key);
  if (list && !list->is_array() && key != std::string_view("rope_theta"))
    reader.rejectValue(key, *list, "a list");
  return list && list->is_array() ? list : nullptr;
}

/// Lists may go on past the model's layers, for those that predict ahead.
static size_t countLayers(ConfigReader &reader, const Json *types,
                          const std::map<std::string, const Json *> &lists) {
  constexpr int64_t maxLayers = 4096;
  int64_t count = types           ? std::ssize(*types)
                  : lists.empty() ? 0
                                  : std::ssize(*lists.begin()->second);
  if (auto given = reader.find({"num_hidden_layers"}, ValueType::Count))
    count = types ? std::min(count, given->count()) : given->count();
  for (const auto &[key, list] : lists) {
    if (std::ssize(*list) < count) {
      reader.rejectValue(
          key, *list,
          formatText("a list with an entry for each of {0} layers", count));
      return 0;
    }
  }
  return std::min(count, maxLayers);
}

static void nameGroups(ConfigReader &reader, std::vector<LayerGroup> &groups) {
  for (LayerGroup &group : groups) {
    auto isAlike = [&](const LayerGroup &other) {
      return other.rope.type == group.rope.type;
    };
    if (llvm::count_if(groups, isAlike) == 1)
      continue;
    group.rope.suffix = "_layer_" + group.members.front();
    reader.note(
        formatText("The RoPE whose name ends in {0} is for the layers {1}.",
                   group.rope.suffix, llvm::join(group.members, ", ")));
  }
}

std::vector<RopeLayer> model::splitByLayer(ConfigReader &reader,
                                           std::vector<RopeLayer> layers) {
  std::map<std::string, const Json *> lists;
  for (const char *key :
       {"rope_theta", "layer_rope_theta", "partial_rotary_factors"})
    if (const Json *list = peekList(reader, key))
      lists[key] = list;
  const Json *scaled = peekList(reader, "rope_scaling_layers");
  if (lists.empty() && !scaled)
    return layers;

  const Json *types = peekList(reader, "layer_types");
  size_t count = countLayers(reader, types, lists);
  if (count == 0)
    reader.reject("the config has RoPE settings for each layer, but no layers: "
                  "it needs num_hidden_layers above 0");
  std::vector<LayerGroup> groups;
  std::vector<std::string> unrotated;
  for (size_t index = 0; index < count; ++index) {
    std::string type = types && (*types)[index].is_string()
                           ? (*types)[index].get<std::string>()
                           : "";
    auto ofType = std::ranges::find(layers, type, &RopeLayer::type);
    RopeLayer rope = ofType == layers.end() ? layers.front() : *ofType;
    rope.type = isLayerTypeName(type) ? type : "";
    rope.index = index;
    rope.isScaled = !scaled || llvm::count(*scaled, Json(index)) > 0;
    Json entries = {{"type", rope.type}, {"scaled", rope.isScaled}};
    for (const auto &[key, list] : lists)
      entries[key] = (*list)[index];
    if (lists.contains("layer_rope_theta") &&
        entries["layer_rope_theta"] == 0) {
      unrotated.push_back(std::to_string(index));
      continue;
    }
    auto group = std::ranges::find(groups, entries, &LayerGroup::entries);
    if (group == groups.end())
      group = groups.insert(group, {entries, rope});
    group->members.push_back(std::to_string(index));
  }
  if (!unrotated.empty())
    reader.note(formatText("The layers {0} do not rotate.",
                           llvm::join(unrotated, ", ")));

  nameGroups(reader, groups);
  layers.clear();
  for (LayerGroup &group : groups)
    layers.push_back(std::move(group.rope));
  std::ranges::sort(layers, {}, [](const RopeLayer &rope) {
    return std::pair(rope.type, rope.index);
  });
  return layers;
}
