#include "emit/model/TableFile.h"

#include "lanewise/support/Safetensors.h"
#include "lanewise/support/Version.h"
#include "support/Text.h"

using namespace lanewise;

static bool isTensix(const CompiledKernel &kernel) {
  return kernel.target().family == TargetFamily::Tensix;
}

static ElementType tableType(const CompiledKernel &kernel) {
  const View *table = kernel.signature().findView(Indexing::Table);
  return (table ? table : kernel.signature().findView("cos"))->type;
}

/// What cos_sin=tensors takes: each channel has the value of its pair.
static TensorMap spreadOverChannels(const Tensor &table,
                                    const RopeConfig &config) {
  Tensor cos(table.type(), table.shape()), sin = cos;
  int64_t pairs = config.pairCount();
  for (size_t index = 0; index < table.size(); ++index) {
    int64_t channel = index % config.rotaryDim;
    size_t cosine =
        index - channel +
        (config.pairing == RopePairing::Half ? channel % pairs : channel / 2);
    cos.setBits(index, table.getBits(cosine));
    sin.setBits(index, table.getBits(cosine + pairs));
  }
  return {{"cos", std::move(cos)}, {"sin", std::move(sin)}};
}

Result<TensorMap> lanewise::buildKernelTables(const CompiledKernel &kernel,
                                              const RopePositions &positions) {
  const std::optional<Spec> &spec = kernel.kernel().spec();
  if (!spec || spec->kernel != "rope")
    return invalidArgument(formatText(
        "{0} is not the library's rope, so there is no table to build for it",
        quote(kernel.signature().name)));
  LW_ASSIGN(RopeConfig config, ropeConfigOf(spec->keys));
  bool hasTable = kernel.signature().findView(Indexing::Table);
  TensorMap tensors;
  if (hasTable && isTensix(kernel)) {
    LW_ASSIGN(TensixRopeTables tables,
              buildTensixRopeTables(config, tableType(kernel), positions));
    tensors["cos"] = std::move(tables.cos);
    tensors["sin"] = std::move(tables.sin);
    return tensors;
  }
  LW_ASSIGN(tensors["table"],
            buildRopeTable(config, tableType(kernel), positions));
  if (!hasTable)
    return spreadOverChannels(tensors["table"], config);
  return tensors;
}

Result<std::string> lanewise::printRopeTables(const CompiledKernel &kernel,
                                              const RopePositions &positions) {
  LW_ASSIGN(TensorMap tensors, buildKernelTables(kernel, positions));
  LW_ASSIGN(RopeConfig config, ropeConfigOf(kernel.kernel().spec()->keys));
  const char *layout = !kernel.signature().findView(Indexing::Table) ? "tensors"
                       : isTensix(kernel) ? "tensix"
                                          : "cos_sin";
  return printSafetensors(tensors,
                          {{"layout", layout},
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
