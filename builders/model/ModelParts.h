// Reads each part of a model out of its config. The findings are named as the
// keys of that part's kernel.

#ifndef LANEWISE_BUILDERS_MODEL_MODELPARTS_H
#define LANEWISE_BUILDERS_MODEL_MODELPARTS_H

#include "builders/model/ConfigReader.h"

namespace lanewise::model {

/// Sets the model's head size and lists its RoPEs, of which it fills in all
/// but the config. `userKeys` may give `head_dim`
/// and `pairing`, where the config does not.
void readRopes(ConfigReader &reader, const KeyMap &userKeys, Model &model);

/// Sets the model's activation name and, if the library has it, the kernel
/// and its findings. `userKeys` may name that kernel.
void readActivation(ConfigReader &reader, const KeyMap &userKeys, Model &model);

void readSoftcaps(ConfigReader &reader, Model &model);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_MODELPARTS_H
