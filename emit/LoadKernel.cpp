// Finds the kernel that a name or a file stands for.

#include "builders/SpecJson.h"
#include "lanewise/builders/MlirInput.h"
#include "lanewise/emit/Compile.h"
#include "support/Files.h"

using namespace lanewise;

static Result<Kernel> buildFromSpec(const Json &object, const KeyMap &keys) {
  LW_ASSIGN(Spec spec, specFromJson(object));
  for (const auto &[key, value] : keys)
    spec.keys[key] = value;
  return buildKernel(spec);
}

static Result<Kernel> buildFromManifest(const Json &manifest,
                                        const KeyMap &keys) {
  LW_TRY(checkVersionKey("manifest", manifest));
  if (manifest.contains("spec"))
    return buildFromSpec(manifest["spec"], keys);
  if (!manifest.contains("ir") || !manifest["ir"].is_string())
    return invalidArgument(
        "a manifest needs a \"spec\", or \"ir\" as a string");
  return readMlirKernel(manifest["ir"].get<std::string>(), "ir", keys);
}

Result<Kernel> lanewise::loadKernel(const std::string &source,
                                    const KeyMap &keys) {
  if (llvm::StringRef(source).ends_with_insensitive(".mlir")) {
    LW_ASSIGN(std::string text, readTextFile(source));
    return readMlirKernel(text, source, keys);
  }
  if (!llvm::StringRef(source).ends_with_insensitive(".json"))
    return buildKernel({source, keys});
  LW_ASSIGN(Json object, readJsonFile(source));
  Result<Kernel> kernel = object.contains("lanewise")
                              ? buildFromManifest(object, keys)
                              : buildFromSpec(object, keys);
  LW_TRY(kernel.status().in(source));
  return kernel;
}
