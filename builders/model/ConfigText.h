// Parses a config as Python writes it, which is not quite JSON.

#ifndef LANEWISE_BUILDERS_MODEL_CONFIGTEXT_H
#define LANEWISE_BUILDERS_MODEL_CONFIGTEXT_H

#include "lanewise/support/Json.h"

namespace lanewise::model {

/// Infinity and NaN, which the Mamba hybrids have, become strings. The object
/// `quantization_config`, which can list 100,000 layers, keeps only the members
/// that say how activations are scaled.
Result<Json> parseConfig(llvm::StringRef text);

} // namespace lanewise::model

#endif // LANEWISE_BUILDERS_MODEL_CONFIGTEXT_H
