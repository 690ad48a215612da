// `lanewise run`: runs a kernel on the tensors of a safetensors file.

#include "ir/layout/IndexMap.h"
#include "lanewise/support/Safetensors.h"
#include "lanewise/verify/run/Run.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "tools/lanewise/KernelArguments.h"
#include "tools/lanewise/Output.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class RunCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  KernelArguments arguments;
  std::string target, inputPath, outputPath;
};
} // namespace

CLI::App *RunCommand::declare(CLI::App &app) {
  CLI::App *command = app.add_subcommand(
      "run", "Run a kernel on tensors; no accelerator is needed");
  arguments.declare(*command);
  command->add_option("--target", target, listTargets())->required();
  command->add_option("--input", inputPath, "A safetensors file")->required();
  command
      ->add_option("-o,--output", outputPath, "The safetensors file to write")
      ->required();
  arguments.declareSettings(*command);
  command->footer(
      "x [rows, width] gives y. A gated kernel takes x [rows, 2 * width], gate "
      "first.\nRoPE takes q and optionally k [tokens, heads, head_dim], "
      "positions, and\noptionally a table; it gives q and k.\n\n"
      "Example:\n"
      "  lanewise run dropout --target wormhole --input x.safetensors \\\n"
      "      --output y.safetensors --set p=0.1 seed=7");
  return command;
}

Result<Outcome> RunCommand::run() {
  LW_ASSIGN(Kernel kernel, arguments.load());
  LW_ASSIGN(Settings settings, arguments.settings());
  LW_ASSIGN(Runner runner, Runner::load(kernel, target));
  // So that a bad value is not blamed on the input file.
  LW_TRY(bindScalars(runner.signature(), settings).status());
  auto isTaken = [&](std::string_view name) {
    return llvm::any_of(layoutOf(runner.signature()).tensors,
                        [&](const IndexMap &tensor) {
                          return tensor.isGiven() && tensor.name == name;
                        });
  };
  LW_ASSIGN(TensorMap inputs, readSafetensors(inputPath, isTaken));
  Result<TensorMap> outputs = runner.run(std::move(inputs), settings);
  LW_TRY(outputs.status().in(inputPath));
  LW_ASSIGN(std::string file, printSafetensors(*outputs));
  LW_TRY(writeOutput(outputPath, file, /*isBinary=*/true));

  printWarnings(kernel.warnings());
  printWarnings(runner.warnings());
  llvm::raw_ostream &report = reportStream(outputPath);
  report << formatText("{0} on {1}: ran {2}\n", runner.signature().name,
                       runner.target().name, runner.method());
  for (const auto &[name, tensor] : *outputs)
    report << formatText("  {0}: {1} {2}\n", name, nameOf(tensor.type()),
                         formatShape(tensor.shape()));
  return Outcome::Done;
}

std::unique_ptr<Command> tool::createRunCommand() {
  return std::make_unique<RunCommand>();
}
