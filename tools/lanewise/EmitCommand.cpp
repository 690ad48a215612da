// `lanewise emit`: compiles a kernel and writes it in one format.

#include "support/Files.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "tools/lanewise/KernelArguments.h"
#include "tools/lanewise/Output.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/raw_ostream.h"

#include <iostream>

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class EmitCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  KernelArguments arguments;
  std::string target;
  std::optional<std::string> formatName;
  std::string path = "-";
  bool dumps = false;
};
} // namespace

CLI::App *EmitCommand::declare(CLI::App &app) {
  CLI::App *command =
      app.add_subcommand("emit", "Compile a kernel and write its IR or code");
  arguments.declare(*command);
  command->add_option("--target", target, listTargets());
  command->add_option("--emit", formatName,
                      llvm::join(namesOf(Format()), ", ") +
                          "; by default that of -o's .hsaco, .ptx or .o, or "
                          "else ir, which needs no target");
  command->add_option("-o,--output", path, "The default is standard output");
  command->add_flag("--dump", dumps,
                    "Also print the code after every stage, to standard error");
  arguments.declareSettings(*command);
  command->footer(
      "Examples:\n"
      "  lanewise emit silu_and_mul --target gfx942 --emit hsaco -o k.hsaco\n"
      "  lanewise emit rope head_dim=64 --target wormhole --emit header\n"
      "  lanewise emit dropout --target blackhole --emit words --set p=0.1\n"
      "  lanewise emit expr body='x * sigmoid(1.702 * x)'");
  return command;
}

static Format formatOfExtension(llvm::StringRef path) {
  return llvm::StringSwitch<Format>(path)
      .EndsWithLower(".hsaco", Format::Hsaco)
      .EndsWithLower(".ptx", Format::Ptx)
      .EndsWithLower(".o", Format::Object)
      .Default(Format::Ir);
}

Result<Outcome> EmitCommand::run() {
  LW_ASSIGN(Kernel kernel, arguments.load());
  LW_ASSIGN(Format format,
            formatName ? parseFormat(*formatName) : formatOfExtension(path));
  LW_ASSIGN(Settings settings, arguments.settings());
  if (dumps)
    LW_TRY(dumpStages(kernel, target, std::cerr));
  std::vector<std::string> warnings;
  LW_ASSIGN(std::string output,
            emit(kernel, format, target, settings, warnings));
  printWarnings(warnings);
  LW_TRY(writeOutput(path, output,
                     format == Format::Object || format == Format::Hsaco));
  return Outcome::Done;
}

std::unique_ptr<Command> tool::createEmitCommand() {
  return std::make_unique<EmitCommand>();
}
