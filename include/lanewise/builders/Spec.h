// A library kernel, asked for by name and keys.

#ifndef LANEWISE_BUILDERS_SPEC_H
#define LANEWISE_BUILDERS_SPEC_H

#include "lanewise/builders/KeyReader.h"

namespace lanewise {

struct Spec {
  std::string kernel;
  KeyMap keys;
};

/// Reads `{"kernel": "rope", "head_dim": 128}`. A newer "version" is refused,
/// and "snapshot" is left to `lanewise snapshot`.
Result<Spec> parseSpec(std::string_view json);

/// JSON that `parseSpec` reads back, with the current format version.
std::string printSpec(const Spec &spec);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_SPEC_H
