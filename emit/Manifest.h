// The JSON that tells a caller all about a compiled kernel.

#ifndef LANEWISE_EMIT_MANIFEST_H
#define LANEWISE_EMIT_MANIFEST_H

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"

namespace lanewise {

/// `targetEntries` is what the back end has to say.
Json buildManifest(const CompiledKernel &compiled, const Json &targetEntries);

} // namespace lanewise

#endif // LANEWISE_EMIT_MANIFEST_H
