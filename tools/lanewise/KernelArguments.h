// `KERNEL [key=value ...]`, which most commands start with.

#ifndef LANEWISE_TOOLS_LANEWISE_KERNELARGUMENTS_H
#define LANEWISE_TOOLS_LANEWISE_KERNELARGUMENTS_H

#include "lanewise/emit/Compile.h"

#include <CLI/CLI.hpp>

namespace lanewise::tool {

/// Reads words of the form name=value. `what` ("key") names them in errors.
Result<KeyMap> parseAssignments(std::string_view what,
                                const std::vector<std::string> &words);

/// "gfx90a, gfx942, ...", for help texts.
std::string listTargets();

class KernelArguments {
public:
  void declare(CLI::App &command);
  /// Adds `--set name=value ...`.
  void declareSettings(CLI::App &command);

  Result<Kernel> load() const;
  Result<Settings> settings() const {
    return parseAssignments("run-time value", settingWords);
  }

private:
  std::string source;
  std::vector<std::string> keyWords, settingWords;
};

} // namespace lanewise::tool

#endif // LANEWISE_TOOLS_LANEWISE_KERNELARGUMENTS_H
