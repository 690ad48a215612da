// `lanewise model`: from a config.json to that model's kernels.

#include "emit/model/ModelFiles.h"
#include "emit/model/ModelReport.h"
#include "emit/model/TableFile.h"
#include "support/Files.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "tools/lanewise/KernelArguments.h"
#include "tools/lanewise/Output.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;
using namespace lanewise::tool;

namespace {
class ModelCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  Result<Model> read() const;
  Result<std::vector<std::string>> write(Model &model) const;

  std::string path;
  std::vector<std::string> keys;
  std::optional<std::string> target, positions;
  std::string folder;
  bool json = false;
  bool listTypes = false;
  bool isStrict = false;
};
} // namespace

CLI::App *ModelCommand::declare(CLI::App &app) {
  CLI::App *command = app.add_subcommand(
      "model", "Find a model's RoPE and activation kernels from its config");
  command->add_option("CONFIG", path,
                      "A Hugging Face config.json, or the folder that has it");
  command->add_option("KEYS", keys, "key=value, to override the config");
  command->add_flag("--json", json, "Print JSON, with the frequencies");
  CLI::Option *chip = command->add_option("--target", target, listTargets());
  CLI::Option *output = command->add_option(
      "-o", folder, "The folder for kernels, headers, tables and manifests");
  chip->type_name("T")->needs(output);
  output->type_name("DIR")->needs(chip);
  command
      ->add_option("--positions", positions,
                   "The rows of each table (default: the model's context)")
      ->type_name("N")
      ->needs(output);
  command->add_flag("--strict", isStrict, "Make every warning an error");
  command->add_flag("--types", listTypes, "List the known model types");
  command->footer(
      "Beside the kernels' own keys (`lanewise list`), activation=KERNEL picks "
      "that\nkernel and name=PREFIX leads every name. An unknown model type "
      "needs\npairing=half or pairing=adjacent. A RoPE key of the config that "
      "is not\nunderstood "
      "needs ignore=KEY, or read_as=KEY:KNOWN if it is another name for\na "
      "known one. For example:\n\n"
      "  lanewise model config.json --target gfx942 -o out");
  return command;
}

Result<Model> ModelCommand::read() const {
  if (path.empty())
    return invalidArgument("CONFIG is required; see --help");
  std::string file =
      llvm::sys::fs::is_directory(path) ? path + "/config.json" : path;
  LW_ASSIGN(KeyMap userKeys, parseAssignments("key", keys));
  if (isStrict)
    userKeys["strict"] = "true";
  LW_ASSIGN(std::string text, readTextFile(file));
  Result<Model> model = readModel(text, userKeys);
  LW_TRY(model.status().in(file));
  return model;
}

Result<std::vector<std::string>> ModelCommand::write(Model &model) const {
  LW_ASSIGN(Target chip, findTarget(*target));
  LW_ASSIGN(int64_t rows, positions ? parsePositionCount(*positions) : 0);
  if (folder.empty() || folder == "-")
    return invalidArgument("-o needs the name of a folder");
  if (llvm::sys::fs::equivalent(path, folder + "/model.json"))
    return invalidArgument(formatText(
        "the report would replace the config {0}; choose another folder",
        path));
  return writeModelFiles(model, chip, folder, rows);
}

Result<Outcome> ModelCommand::run() {
  if (listTypes) {
    llvm::outs() << llvm::join(knownModelTypes(), "\n") << "\n";
    return Outcome::Done;
  }
  LW_ASSIGN(Model model, read());
  std::vector<std::string> files;
  if (target) {
    LW_ASSIGN(files, write(model));
  }
  printWarnings(model.warnings);
  llvm::outs() << (json ? printModelJson(model) : describeModel(model));
  if (target && !json)
    llvm::outs() << "\nwrote to " << folder << ":\n  "
                 << llvm::join(files, "\n  ") << "\n";
  return Outcome::Done;
}

std::unique_ptr<Command> tool::createModelCommand() {
  return std::make_unique<ModelCommand>();
}
