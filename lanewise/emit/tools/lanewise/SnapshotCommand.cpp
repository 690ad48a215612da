#include "lanewise/emit/tools/lanewise/Commands.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class SnapshotCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override {
    return app.add_subcommand("snapshot");
  }
  Result<Outcome> run() override { return unsupported("not written yet"); }
};
} // namespace

std::unique_ptr<Command> tool::createSnapshotCommand() {
  return std::make_unique<SnapshotCommand>();
}
