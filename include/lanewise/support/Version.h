// The versions of the library and of the files that it saves.

#ifndef LANEWISE_SUPPORT_VERSION_H
#define LANEWISE_SUPPORT_VERSION_H

#include "lanewise/support/Status.h"

#include <cstdint>

namespace lanewise {

/// The format version of IR text, specs and manifests.
inline constexpr int formatVersion = 1;

std::string_view lanewiseVersion();
/// The LLVM that LLVM IR, PTX and code objects depend on.
std::string_view llvmVersion();
/// The one that is loaded now, such as "22.1.8 3f2a...": its version, and its
/// library's build ID if it has one. That tells patched builds apart.
const std::string &llvmBuild();

/// Refuses a `what` ("spec", "IR") saved in a format that is not known here.
Status checkFormatVersion(std::string_view what, int64_t version);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_VERSION_H
