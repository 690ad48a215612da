#include "lanewise/verify/run/Run.h"

#include "builders/library/TypeKeys.h"
#include "lanewise/builders/rope/RopeTable.h"
#include "lanewise/emit/Compile.h"
#include "runtime/Bind.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/ADT/STLExtras.h"

using namespace lanewise;

/// Indices come as i32 or i64, whichever the kernel takes. A text-only prompt
/// gives a multimodal RoPE one position a token, which stands for every axis.
/// The kernel does not take the last of `declaredAxes` if no pair follows them.
static void adaptIndices(const IndexMap &view, int64_t declaredAxes,
                         TensorMap &tensors) {
  Tensor &given = tensors.at(view.name);
  if (given.type() != ElementType::I32 && given.type() != ElementType::I64)
    return;
  Shape shape = given.shape();
  int64_t axes = Layout::countComponents(view);
  if (axes > 1 && shape.size() == 1)
    shape.insert(shape.begin(), axes);
  else if (declaredAxes > axes && shape.size() > 1 && shape[0] == declaredAxes)
    shape[0] = axes;
  Tensor adapted(view.type, shape);
  int64_t largest = view.type == ElementType::I32 ? INT32_MAX : INT64_MAX;
  for (size_t index = 0; index < adapted.size(); ++index)
    adapted.setBits(index,
                    std::clamp<int64_t>(given.getInteger(index % given.size()),
                                        -1, largest));
  given = std::move(adapted);
}

/// An input whose type the target chooses may come in any float type.
static void adaptFloats(const View &view, Tensor &given,
                        std::vector<std::string> &warnings) {
  if (!isFloat(given.type()) || given.type() == view.type)
    return;
  if (view.type != ElementType::F32 || given.type() == ElementType::F64)
    warnings.push_back(formatText(
        "'{0}' is rounded to {1}, which the kernel takes on this target",
        view.name, nameOf(view.type)));
  Tensor adapted(view.type, given.shape());
  for (size_t index = 0; index < adapted.size(); ++index)
    adapted.set(index, given.get(index));
  given = std::move(adapted);
}

/// Builds a table from position 0 if that is the smaller one. Otherwise each
/// token gets a row of its own, and `positions` is changed to pick it.
static Result<Tensor> buildTable(const RopeConfig &config, ElementType type,
                                 int64_t axes, Tensor &positions) {
  std::vector<int64_t> values(positions.size());
  for (auto [index, value] : llvm::enumerate(values))
    value = std::max<int64_t>(positions.getInteger(index), 0);
  auto listed = RopePositions::listed(values, axes);
  if (listed.sequenceLength() <= listed.rows())
    return buildRopeTable(config, type,
                          RopePositions::first(listed.sequenceLength()));
  for (size_t index = 0; index < positions.size(); ++index)
    if (positions.getInteger(index) >= 0)
      positions.setBits(index, index % listed.rows());
  return buildRopeTable(config, type, listed);
}

/// Checks the other tensors first, against a table with no rows.
static Status addRopeTable(const Signature &signature, const RopeConfig &config,
                           const IndexMap &table, const IndexMap &positions,
                           TensorMap &tensors, const ScalarValues &scalars) {
  if (!tensors.contains(positions.name) || tensors.contains(table.name))
    return {};
  Tensor &built = tensors[table.name];
  built = Tensor(table.type, {0, config.rotaryDim});
  LW_TRY(bindTensors(signature, tensors, scalars).status());
  LW_ASSIGN(built,
            buildTable(config, table.type, Layout::countComponents(positions),
                       tensors.at(positions.name)));
  return {};
}

static void warnOfPositions(const IndexMap &table, const Layout &layout,
                            const TensorMap &tensors,
                            std::vector<std::string> &warnings) {
  const IndexMap &holder = layout.tensors[table.lookup->indices];
  const Tensor &positions = tensors.at(holder.name);
  size_t rows = positions.size() / Layout::countComponents(holder);
  int64_t limit = tensors.at(table.name).size() /
                  std::max<int64_t>(tensors.at(table.name).shape().back(), 1);
  size_t padding = 0, pastEnd = 0;
  for (size_t row = 0; row < rows; ++row) {
    int64_t least = 0, most = -1;
    for (size_t index = row; index < positions.size(); index += rows) {
      least = std::min(least, positions.getInteger(index));
      most = std::max(most, positions.getInteger(index));
    }
    padding += least < 0;
    pastEnd += least >= 0 && most >= limit;
  }
  if (padding > 0)
    warnings.push_back(formatText(
        "{0} of {1} rows have a negative position, and {2}", padding, rows,
        table.lookup->skipsRow
            ? "are left as they were"
            : "take the table's fallback, which for RoPE is no rotation"));
  if (pastEnd > 0)
    warnings.push_back(formatText("{0} of {1} rows have a position past the "
                                  "end of '{2}', which gives NaN",
                                  pastEnd, rows, table.name));
}

static std::vector<std::string> findWarnings(const Layout &layout,
                                             const TensorMap &tensors) {
  std::vector<std::string> warnings;
  for (const std::string &name : llvm::make_first_range(tensors))
    if (std::ranges::count(layout.tensors, name, &IndexMap::name) == 0)
      warnings.push_back(
          formatText("the kernel does not take tensor {0}", quote(name)));
  for (const IndexMap &map : layout.tensors)
    if (map.lookup && !map.isWritten())
      warnOfPositions(map, layout, tensors, warnings);
  return warnings;
}

Result<Runner> Runner::load(const Kernel &kernel, std::string_view target) {
  LW_ASSIGN(CompiledKernel compiled, compile(kernel, target));
  Runner runner;
  runner.interface = compiled.signature();
  runner.declared = kernel.signature().views;
  runner.chip = compiled.target();
  runner.spec = kernel.spec();
  LW_ASSIGN(runner.code, compiled.load());
  return runner;
}

Result<TensorMap> Runner::run(TensorMap inputs, const Settings &settings) {
  StandardFloats standardFloats;
  lastWarnings.clear();
  LW_ASSIGN(ScalarValues scalars, bindScalars(interface, settings));
  Layout layout = layoutOf(interface);
  for (auto [view, asDeclared] : llvm::zip_equal(interface.views, declared)) {
    if (!view.contents.empty() && !inputs.contains(view.name))
      llvm::copy(
          std::as_bytes(std::span(view.contents)),
          (inputs[view.name] = Tensor(view.type, view.shape)).bytes().begin());
    if (!inputs.contains(view.name))
      continue;
    const IndexMap &map = layout.firstOf(view.name);
    if (map.holdsIndices && !map.has(Source::Component))
      adaptIndices(map, 1, inputs);
    if (asDeclared.typeFollowsTarget && !map.lookup)
      adaptFloats(view, inputs.at(view.name), lastWarnings);
  }
  for (const IndexMap &table : layout.tensors) {
    if (!table.lookup || table.isWritten())
      continue;
    const IndexMap &positions = layout.tensors[table.lookup->indices];
    LW_ASSIGN(RopeConfig config,
              spec ? ropeConfigOf(spec->keys) : RopeConfig());
    if (inputs.contains(positions.name))
      adaptIndices(positions, positionAxisCount(config), inputs);
    if (spec)
      LW_TRY(
          addRopeTable(interface, config, table, positions, inputs, scalars));
  }

  LW_ASSIGN(Launch launch, bindTensors(interface, inputs, scalars,
                                       typeKeysOf(spec, interface)));
  llvm::append_range(lastWarnings, findWarnings(layout, inputs));
  TensorMap outputs;
  for (const IndexMap &map : layout.tensors)
    if (map.isWritten())
      outputs.insert(inputs.extract(map.name));
  if (llvm::any_of(outputs, [](auto &named) { return named.second.size(); }))
    LW_TRY(code->run(launch));
  return outputs;
}

Result<TensorMap> lanewise::runKernel(const Kernel &kernel,
                                      std::string_view target, TensorMap inputs,
                                      const Settings &settings) {
  LW_ASSIGN(Runner runner, Runner::load(kernel, target));
  return runner.run(std::move(inputs), settings);
}
