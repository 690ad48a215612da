#include "lanewise/support/Version.h"

#include "support/Text.h"
#include "llvm-c/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"

#include <dlfcn.h>

using namespace lanewise;

std::string_view lanewise::lanewiseVersion() { return LANEWISE_VERSION; }

std::string_view lanewise::llvmVersion() { return LLVM_VERSION_STRING; }

static std::string describeLoadedLlvm() {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  std::string text = formatText("{0}.{1}.{2}", major, minor, patch);
  Dl_info library = {};
  if (!dladdr(reinterpret_cast<void *>(&LLVMGetVersion), &library))
    return text;
  auto file = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(library.dli_fname));
  llvm::object::BuildIDRef id =
      file ? llvm::object::getBuildID(file->getBinary())
           : llvm::object::BuildIDRef();
  return id.empty() ? text : text + " " + llvm::toHex(id, /*LowerCase=*/true);
}

const std::string &lanewise::llvmBuild() {
  static const std::string build = describeLoadedLlvm();
  return build;
}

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
