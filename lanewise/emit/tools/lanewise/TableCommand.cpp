#include "lanewise/emit/tools/lanewise/Commands.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class TableCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override {
    return app.add_subcommand("table");
  }
  Result<Outcome> run() override { return unsupported("not written yet"); }
};
} // namespace

std::unique_ptr<Command> tool::createTableCommand() {
  return std::make_unique<TableCommand>();
}
