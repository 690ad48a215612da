// The `lanewise` tool: picks a subcommand and turns its result into an exit
// status.

#include "tools/lanewise/Dispatch.h"

#include "lanewise/support/Version.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>

using namespace lanewise;
using namespace lanewise::tool;

static Result<Outcome> dispatch(int argc, const char *const *argv) {
  CLI::App app("Compiles activation, RoPE and dropout kernels for AMD and "
               "NVIDIA GPUs,\nTenstorrent's SFPU and the CPU.",
               "lanewise");
  app.set_version_flag(
      "--version",
      formatText("Lanewise {0} (LLVM {1})", lanewiseVersion(), llvmVersion()));
  app.require_subcommand(0, 1);

  std::unique_ptr<Command> commands[] = {
      createEmitCommand(),     createRunCommand(),      createCheckCommand(),
      createModelCommand(),    createSnapshotCommand(), createCompareCommand(),
      createSimulateCommand(), createTableCommand(),    createListCommand()};
  std::vector<std::string> names;
  for (const auto &command : commands)
    names.push_back(command->declare(app)->get_name());
  // Set last, so that the subcommands do not inherit it.
  app.footer("Exit status: 0 done; 1 a check, comparison or snapshot differs; "
             "2 bad usage or\ninput. `lanewise SUBCOMMAND --help` says more.");

  if (argc > 1 && argv[1][0] != '-' && !llvm::is_contained(names, argv[1]))
    return unknownChoice("command", argv[1], names);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &helpRequest) {
    app.exit(helpRequest);
    return Outcome::Done;
  } catch (const CLI::ParseError &error) {
    return invalidArgument(formatText("{0}; see --help", error.what()));
  }
  for (auto [name, command] : llvm::zip_equal(names, commands))
    if (app.got_subcommand(name))
      return command->run();
  return invalidArgument("a command is required\n\n" + app.help());
}

static Status flushStandardOutput() {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  if (error)
    return {StatusCode::IoError,
            "cannot write to standard output: " + error.message()};
  return {};
}

int tool::runCommandLine(int argc, const char *const *argv) {
  StandardFloats standardFloats;
  // Makes a write past the file size limit an error that can be cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  Result<Outcome> outcome = Outcome::Done;
  try {
    outcome = dispatch(argc, argv);
  } catch (const std::bad_alloc &) {
    outcome = invalidArgument("out of memory");
  }
  Status flushed = flushStandardOutput();
  Status status = outcome.ok() ? flushed : outcome.status();
  if (status.ok())
    return *outcome == Outcome::Done ? 0 : 1;
  llvm::errs() << "lanewise: error: " << status.message() << "\n";
  return 2;
}
