// `lanewise table`: a RoPE kernel's cosines and sines, as safetensors.

#include "emit/model/TableFile.h"
#include "lanewise/support/Safetensors.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "tools/lanewise/KernelArguments.h"
#include "tools/lanewise/Output.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class TableCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  /// `values` is the storage behind the result.
  Result<RopePositions> readPositions(std::vector<int64_t> &values) const;

  KernelArguments arguments;
  std::string target = "cpu";
  std::optional<std::string> count, input;
  std::string output;
};
} // namespace

CLI::App *TableCommand::declare(CLI::App &app) {
  CLI::App *command =
      app.add_subcommand("table", "Write a RoPE kernel's cosines and sines");
  arguments.declare(*command);
  command
      ->add_option("--target", target,
                   "Whose layout to write: " + listTargets())
      ->type_name("T");
  CLI::Option *first =
      command->add_option("--positions", count, "Rows for positions 0 to N - 1")
          ->type_name("N");
  command
      ->add_option("--input", input,
                   "Instead, a row for each token of this safetensors file's "
                   "`positions`")
      ->type_name("FILE")
      ->excludes(first);
  command->add_option("-o", output, "The safetensors file to write")
      ->type_name("FILE")
      ->required();
  command->footer(
      "Tensix gets `cos` and `sin`, [blocks, 32, R]. All other targets, and "
      "the default,\nget `table`, [positions, R]. For example:\n\n"
      "  lanewise table rope head_dim=64 --positions 4096 -o rope.safetensors");
  return command;
}

Result<RopePositions>
TableCommand::readPositions(std::vector<int64_t> &values) const {
  if (count) {
    LW_ASSIGN(int64_t rows, parsePositionCount(*count));
    return RopePositions::first(rows);
  }
  if (!input)
    return invalidArgument("--positions or --input is required; see --help");
  LW_ASSIGN(TensorMap tensors,
            readSafetensors(*input, [](std::string_view name) {
              return name == "positions";
            }));
  if (!tensors.contains("positions"))
    return invalidArgument(*input + " has no tensor 'positions'");
  const Tensor &positions = tensors.at("positions");
  const Shape &shape = positions.shape();
  if ((positions.type() != ElementType::I32 &&
       positions.type() != ElementType::I64) ||
      shape.empty() || shape.size() > 2 || positions.size() == 0)
    return invalidArgument(formatText(
        "{0}: 'positions' must be i32 or i64, [tokens] or [axes, tokens], and "
        "not empty, but is {1} {2}",
        *input, nameOf(positions.type()), formatShape(shape)));
  for (size_t index = 0; index < positions.size(); ++index)
    values.push_back(positions.getInteger(index));
  return RopePositions::listed(values, positions.size() / shape.back());
}

Result<Outcome> TableCommand::run() {
  LW_ASSIGN(Kernel kernel, arguments.load());
  std::vector<int64_t> values;
  LW_ASSIGN(RopePositions positions, readPositions(values));
  LW_ASSIGN(CompiledKernel compiled, compile(kernel, target));
  LW_ASSIGN(std::string file, printRopeTables(compiled, positions));
  LW_TRY(writeOutput(output, file, /*isBinary=*/true));
  return Outcome::Done;
}

std::unique_ptr<Command> tool::createTableCommand() {
  return std::make_unique<TableCommand>();
}
