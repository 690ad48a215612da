// Reads each part of a model out of its config. The findings are named as the
// keys of that part's kernel.

#ifndef LANEWISE_BUILDERS_MODEL_MODELPARTS_H
#define LANEWISE_BUILDERS_MODEL_MODELPARTS_H

#include "builders/model/RopeLayers.h"

namespace lanewise::model {

/// Sets the model's head size and lists its RoPEs, of which it fills in all
/// but the config. `userKeys` may give `head_dim` and `pairing`, where the
/// config does not.
void readRopes(ConfigReader &reader, llvm::ArrayRef<RopeLayer> layers,
               const KeyMap &userKeys, Model &model);

/// Sets the model's activation name and, if the library has it, the kernel
/// and its findings. `userKeys` may name that kernel.
void readActivation(ConfigReader &reader, const KeyMap &userKeys, Model &model);

void readSoftcaps(ConfigReader &reader, Model &model);

/// Lists the norms and the residual sums of a layer, if the type's are known.
void readLayerSteps(ConfigReader &reader, Model &model);

/// The keys that make a kernel's fused form. Empty if there is none.
struct Fusions {
  std::vector<Finding> norm;
  std::vector<Finding> scale;
};

/// `quantization` is the file's quantization_config, or null.
Fusions readFusions(ConfigReader &reader, std::string_view type,
                    const Json *quantization);

/// Adds a fused form for each of the model's finished kernels that has one.
void addFusedForms(const Fusions &fusions, Model &model);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_MODELPARTS_H
