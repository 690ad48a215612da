// `lanewise check`: measures a kernel's error, and judges it by the contract.

#include "lanewise/verify/check/Check.h"
#include "support/Files.h"
#include "tools/lanewise/Commands.h"
#include "tools/lanewise/KernelArguments.h"
#include "tools/lanewise/Output.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class CheckCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  KernelArguments arguments;
  CheckOptions options;
  std::string target, plotPath;
  bool asJson = false;
};
} // namespace

CLI::App *CheckCommand::declare(CLI::App &app) {
  CLI::App *command = app.add_subcommand(
      "check", "Measure a kernel's error against a reference in double");
  arguments.declare(*command);
  command->add_option("--target", target, listTargets())->required();
  command->add_flag("--json", asJson, "Print the report as JSON");
  command->add_flag("--exhaustive", options.exhaustive,
                    "Try all 2^32 values of an f32 input; this takes minutes "
                    "to hours");
  command->add_option("--plot", plotPath,
                      "Draw error against input into this SVG file");
  arguments.declareSettings(*command);
  command->footer(
      "A 16-bit input takes every value; f32 takes dense and edge samples. "
      "Run-time\nvalues that are not set take several in turn. The exit status "
      "is 1 if the\nnumerical contract (docs/accuracy.md) does not hold.\n\n"
      "Examples:\n"
      "  lanewise check silu --target wormhole\n"
      "  lanewise check gelu dtype=f32 --target gfx942 --plot gelu.svg");
  return command;
}

Result<Outcome> CheckCommand::run() {
  LW_ASSIGN(Kernel kernel, arguments.load());
  LW_ASSIGN(options.settings, arguments.settings());
  if (options.exhaustive)
    options.onProgress = [](uint64_t done, uint64_t total) {
      llvm::errs() << printCheckProgress(done, total);
    };
  LW_ASSIGN(CheckReport report, checkKernel(kernel, target, options));
  reportStream(plotPath) << (asJson ? printCheckJson(report)
                                    : printCheckText(report));
  if (!plotPath.empty()) {
    LW_ASSIGN(std::string plot, printCheckPlot(report));
    LW_TRY(writeOutput(plotPath, plot, /*isBinary=*/false));
  }
  return report.passed() ? Outcome::Done : Outcome::Differs;
}

std::unique_ptr<Command> tool::createCheckCommand() {
  return std::make_unique<CheckCommand>();
}
