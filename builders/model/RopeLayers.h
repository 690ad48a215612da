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
};

/// In order of name. Empty, with a warning, if the model has no RoPE.
std::vector<RopeLayer> findRopeLayers(ConfigReader &reader);

/// Names each key that seems to be about RoPE, but that was never looked up.
void warnOfUnreadRopeKeys(ConfigReader &reader,
                          const std::vector<RopeLayer> &layers);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_ROPELAYERS_H
