// `lanewise simulate`: runs raw SFPU programs in the simulator.

#include "lanewise/ir/Target.h"
#include "support/Files.h"
#include "support/Text.h"
#include "targets/tensix/sim/Cases.h"
#include "tools/lanewise/Commands.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class SimulateCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  std::string path;
  std::string target;
};
} // namespace

CLI::App *SimulateCommand::declare(CLI::App &app) {
  CLI::App *command =
      app.add_subcommand("simulate", "Run raw SFPU programs in the simulator");
  command->add_option("CASES", path, "A file with one JSON case on each line")
      ->required();
  command->add_option("--target", target, "wormhole or blackhole")->required();
  command->footer(
      "A case with a \"final\" state is compared with it. Any other is printed "
      "with its\nfinal state, modelled cycles and words issued. For "
      "example:\n\n"
      "  {\"name\": \"one\", \"dst_mode\": \"bf16\", \"words\": "
      "\"71003f80\"}\n\n"
      "A hazard that the chip does not interlock is an error, and so is "
      "anything that\nis not modelled. docs/simulator.md gives the format.");
  return command;
}

Result<Outcome> SimulateCommand::run() {
  Result<Target> found = findTarget(target);
  std::optional<tensix::Chip> chip =
      found.ok() ? tensix::parseChip(found->name) : std::nullopt;
  if (!chip)
    return unknownChoice("SFPU target", target, {"wormhole", "blackhole"});
  LW_ASSIGN(std::string text, readTextFile(path));
  Result<tensix::CaseReport> report = tensix::runCases(text, *chip);
  LW_TRY(report.status().in(path));

  llvm::outs() << report->completedCases;
  // Printed cases are themselves a file of cases, so keep prose out of them.
  llvm::raw_ostream &verdicts =
      report->completedCases.empty() ? llvm::outs() : llvm::errs();
  if (report->compared > 0)
    verdicts << report->differences
             << formatText("{0} of {1} cases match in the {2} simulator\n",
                           report->matched, report->compared, target);
  return report->matched == report->compared ? Outcome::Done : Outcome::Differs;
}

std::unique_ptr<Command> tool::createSimulateCommand() {
  return std::make_unique<SimulateCommand>();
}
