// The subcommands of the `lanewise` tool, one to a file.

#ifndef LANEWISE_TOOLS_LANEWISE_COMMANDS_H
#define LANEWISE_TOOLS_LANEWISE_COMMANDS_H

#include "lanewise/support/Status.h"

#include <CLI/CLI.hpp>

namespace lanewise::tool {

/// How a command ended, unless in an error: exit status 0 or 1.
enum class Outcome { Done, Differs };

class Command {
public:
  virtual ~Command() = default;
  /// Adds the subcommand to `app`, with its options bound to this object.
  virtual CLI::App *declare(CLI::App &app) = 0;
  /// Prints to llvm::outs() and llvm::errs(). The caller reports an error.
  virtual Result<Outcome> run() = 0;
};

std::unique_ptr<Command> createEmitCommand();
std::unique_ptr<Command> createRunCommand();
std::unique_ptr<Command> createCheckCommand();
std::unique_ptr<Command> createModelCommand();
std::unique_ptr<Command> createSnapshotCommand();
std::unique_ptr<Command> createCompareCommand();
std::unique_ptr<Command> createSimulateCommand();
std::unique_ptr<Command> createTableCommand();
std::unique_ptr<Command> createListCommand();

} // namespace lanewise::tool

#endif // LANEWISE_TOOLS_LANEWISE_COMMANDS_H
