#include "tools/lanewise/KernelArguments.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::tool;

Result<KeyMap> tool::parseAssignments(std::string_view what,
                                      const std::vector<std::string> &words) {
  KeyMap assignments;
  for (llvm::StringRef word : words) {
    auto [name, value] = word.split('=');
    if (!word.contains('='))
      return invalidArgument(formatText(
          "expected a {0} as name=value, but found {1}", what, quote(word)));
    if (!assignments.emplace(name.trim().str(), value.str()).second)
      return invalidArgument(
          formatText("{0} {1} is given twice", what, quote(name)));
  }
  return assignments;
}

std::string tool::listTargets() {
  auto name = [](const Target &target) { return llvm::StringRef(target.name); };
  return llvm::join(llvm::map_range(allTargets(), name), ", ");
}

void KernelArguments::declare(CLI::App &command) {
  command
      .add_option("KERNEL", source,
                  "A name from `lanewise list`, a .json spec or manifest, or "
                  "an .mlir file")
      ->required();
  command.add_option("KEYS", keyWords,
                     "key=value ...; `lanewise list KERNEL` shows the keys");
}

void KernelArguments::declareSettings(CLI::App &command) {
  command.add_option("--set", settingWords,
                     "Run-time values, as name=value ...");
}

Result<Kernel> KernelArguments::load() const {
  LW_ASSIGN(KeyMap keys, parseAssignments("key", keyWords));
  return loadKernel(source, keys);
}
