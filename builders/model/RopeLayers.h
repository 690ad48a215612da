// Which layer types of a model have a RoPE of their own.

#ifndef LANEWISE_BUILDERS_MODEL_ROPELAYERS_H
#define LANEWISE_BUILDERS_MODEL_ROPELAYERS_H

#include "builders/model/ConfigReader.h"

namespace lanewise::model {

/// Where the config keeps one layer type's settings.
struct RopeLayer {
  /// The paths of `key` in each of the blocks, followed by `others`.
  std::vector<std::string>
  spellings(std::string_view key,
            std::initializer_list<std::string> others = {}) const;

  /// Empty if one RoPE serves all layers.
  std::string type;
  /// Objects of RoPE settings, the overriding one first.
  std::vector<std::string> blocks;
  /// The top-level key for theta.
  std::string thetaKey = "rope_theta";
  /// Whether settings that name no layer type are for this one.
  bool takesFlatBlocks = true;
  /// Where settings are listed layer by layer, the first layer with this RoPE.
  std::optional<size_t> index;
  /// What tells it from other RoPEs of its type, in its name.
  std::string suffix;
  /// False if the config keeps the scaling to other layers.
  bool isScaled = true;
};

/// In order of name. Empty, with a warning, if the model has no RoPE.
std::vector<RopeLayer> findRopeLayers(ConfigReader &reader);

/// Whether `name` may go into file names and symbols.
bool isLayerTypeName(llvm::StringRef name);

/// Divides `layers` further if the config lists a setting for each layer.
std::vector<RopeLayer> splitByLayer(ConfigReader &reader,
                                    std::vector<RopeLayer> layers);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_ROPELAYERS_H
