// `lanewise snapshot`: a folder's specs against their goldens.

#include "lanewise/verify/testing/Snapshot.h"
#include "tools/lanewise/Commands.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class SnapshotCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override {
    CLI::App *command = app.add_subcommand(
        "snapshot", "Compare each spec in a folder with its golden files");
    command
        ->add_option("DIR", folder,
                     "A folder of .json specs, .mlir kernels and .golden files")
        ->required();
    command->add_flag("--update", update,
                      "Rewrite the goldens, and remove orphaned ones");
    command->footer(
        R"(Each spec pins its IR. A "snapshot" member pins more, in full
("targets") or by hash ("digests"):
  {"kernel": "dropout",
   "snapshot": {"targets": {"wormhole": ["asm"], "gfx942": ["llvm"]},
                "digests": {"wormhole": ["words"]},
                "set": {"p": 0.1, "seed": 7}}})");
    return command;
  }

  Result<Outcome> run() override {
    LW_ASSIGN(SnapshotReport report,
              checkSnapshots(folder,
                             update ? GoldenMode::Update : GoldenMode::Check));
    llvm::outs() << report.describe();
    if (report.passed())
      return Outcome::Done;
    llvm::outs() << "If the change is meant, run again with --update.\n";
    return Outcome::Differs;
  }

private:
  std::string folder;
  bool update = false;
};
} // namespace

std::unique_ptr<Command> tool::createSnapshotCommand() {
  return std::make_unique<SnapshotCommand>();
}
