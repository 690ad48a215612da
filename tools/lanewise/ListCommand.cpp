// `lanewise list`: the kernels, targets and formats, or one kernel's keys.

#include "lanewise/emit/Compile.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class ListCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  std::string kernel;
};
} // namespace

CLI::App *ListCommand::declare(CLI::App &app) {
  CLI::App *command = app.add_subcommand(
      "list", "List the kernels, targets and formats, or one kernel's keys");
  command->add_option("KERNEL", kernel, "A kernel of the library");
  return command;
}

static void printRow(std::string_view name, std::string_view text) {
  llvm::outs() << formatText("  {0,-20} {1}\n", name, text);
}

static void printLibrary() {
  llvm::outs() << "Kernels (`lanewise list KERNEL` shows the keys):\n";
  for (const LibraryKernel &kernel : libraryKernels())
    printRow(kernel.name, kernel.summary);
  llvm::outs() << "\nTargets, with their formats:\n";
  auto name = [](Format format) { return nameOf(format); };
  for (const Target &target : allTargets()) {
    std::vector<Format> formats = formatsOf(target);
    printRow(target.name, llvm::join(llvm::map_range(formats, name), ", "));
  }
}

Result<Outcome> ListCommand::run() {
  if (kernel.empty()) {
    printLibrary();
    return Outcome::Done;
  }
  LW_ASSIGN(std::vector<KeyInfo> keys, keysOf(kernel));
  llvm::outs() << "Keys of " << kernel << ":\n";
  for (const KeyInfo &key : keys)
    printRow(key.name, key.defaultValue.empty()
                           ? key.accepts
                           : key.accepts + "; default " + key.defaultValue);
  return Outcome::Done;
}

std::unique_ptr<Command> tool::createListCommand() {
  return std::make_unique<ListCommand>();
}
