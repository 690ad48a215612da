#include "emit/model/TableFile.h"

#include "lanewise/support/Safetensors.h"
#include "lanewise/support/Version.h"
#include "support/Text.h"

using namespace lanewise;

static bool isTensix(const CompiledKernel &kernel) {
  return kernel.target().family == TargetFamily::Tensix;
}

static ElementType tableType(const CompiledKernel &kernel) {
  return kernel.signature().findView(Indexing::Table)->type;
}

Result<std::string> lanewise::printRopeTables(const CompiledKernel &kernel,
                                              const RopePositions &positions) {
  const std::optional<Spec> &spec = kernel.kernel().spec();
  if (!spec || spec->kernel != "rope")
    return invalidArgument(formatText(
        "{0} is not the library's rope, so there is no table to build for it",
        quote(kernel.signature().name)));
  LW_ASSIGN(RopeConfig config, ropeConfigOf(spec->keys));
  TensorMap tensors;
  if (isTensix(kernel)) {
    LW_ASSIGN(TensixRopeTables tables,
              buildTensixRopeTables(config, tableType(kernel), positions));
    tensors["cos"] = std::move(tables.cos);
    tensors["sin"] = std::move(tables.sin);
  } else {
    LW_ASSIGN(tensors["table"],
              buildRopeTable(config, tableType(kernel), positions));
  }
  return printSafetensors(tensors,
                          {{"layout", isTensix(kernel) ? "tensix" : "cos_sin"},
                           {"pairing", std::string(nameOf(config.pairing))},
                           {"positions", std::to_string(positions.rows())},
                           {"version", std::to_string(formatVersion)}});
}

Result<int64_t> lanewise::parsePositionCount(std::string_view text) {
  if (int64_t count = parseInteger(text).value_or(0); count > 0)
    return count;
  return invalidArgument(formatText("invalid value {0} for --positions; valid "
                                    "choices: a whole number from 1 up",
                                    quote(text)));
}

int64_t lanewise::ropeTableRowBytes(const CompiledKernel &kernel,
                                    const RopeConfig &config) {
  return (isTensix(kernel) ? 2 : 1) * config.rotaryDim *
         byteSize(tableType(kernel));
}
