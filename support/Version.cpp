#include "lanewise/support/Version.h"

#include "support/Text.h"
#include "llvm/Config/llvm-config.h"

using namespace lanewise;

std::string_view lanewise::lanewiseVersion() { return LANEWISE_VERSION; }

std::string_view lanewise::llvmVersion() { return LLVM_VERSION_STRING; }

Status lanewise::checkFormatVersion(std::string_view what, int64_t version) {
  if (version > formatVersion)
    return invalidArgument(
        formatText("{0} format version {1} is newer than version {2}, the "
                   "latest that Lanewise {3} reads",
                   what, version, formatVersion, lanewiseVersion()));
  if (version < 1)
    return invalidArgument(
        formatText("{0} format version {1} does not exist; the first is 1",
                   what, version));
  return {};
}
