#include "runtime/Call.h"

#include "support/Text.h"

#include <algorithm>
#include <bit>

using namespace lanewise;
using namespace lanewise::simt;

static Status checkBounds(const Argument &argument, uint32_t bits) {
  double value = argument.type == ElementType::F32
                     ? double{std::bit_cast<float>(bits)}
                     : std::bit_cast<int32_t>(bits);
  const std::optional<Bounds> &bounds = argument.bounds;
  if (!bounds || (value >= bounds->min && value <= bounds->max))
    return {};
  return invalidArgument(formatText("{0} must be from {1} to {2}; {0} is {3}",
                                    argument.name, formatNumber(bounds->min),
                                    formatNumber(bounds->max),
                                    formatNumber(value)));
}

static bool areAllSet(const std::vector<Formula> &formulas,
                      std::span<const uint64_t> values) {
  return std::ranges::all_of(formulas, [&](const Formula &formula) {
    return formula.evaluate(values) != 0;
  });
}

static Status runChecks(const std::vector<Check> &checks,
                        std::span<const uint64_t> values) {
  for (const Check &check : checks)
    if (areAllSet(check.given, values) && !check.holds.evaluate(values))
      return invalidArgument(
          formatText("{0} {1}; {0} is {2}", check.subject.print(), check.rule,
                     static_cast<int64_t>(check.subject.evaluate(values))));
  return {};
}

static void evaluateAll(const std::vector<Definition> &definitions,
                        std::vector<uint64_t> &values) {
  values.reserve(values.size() + definitions.size());
  for (const Definition &definition : definitions)
    values.push_back(definition.value.evaluate(values));
}

uint64_t simt::measureWorkspace(const KernelAbi &abi, const Launch &launch) {
  std::vector<uint64_t> values = launch.arguments;
  // `planCall` says what is wrong with any other launch.
  if (!abi.sums || values.size() != abi.layout.parameters.size() ||
      !runChecks(abi.valueChecks, values).ok())
    return 0;
  evaluateAll(abi.sums->definitions, values);
  return abi.sums->workspaceBytes.evaluate(values);
}

std::unique_ptr<float[]> simt::provideWorkspace(const Executable &code,
                                                const Layout &layout,
                                                Launch &launch) {
  uint64_t bytes = code.workspaceBytes(launch);
  if (bytes == 0 || launch.arguments[layout.workspace.index()] != 0)
    return nullptr;
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= workspaceAlignment);
  auto memory = std::make_unique_for_overwrite<float[]>(bytes / sizeof(float));
  launch.arguments[layout.workspace.index()] =
      reinterpret_cast<uintptr_t>(memory.get());
  return memory;
}

Result<std::optional<Call>> simt::planCall(const KernelAbi &abi,
                                           const Launch &launch) {
  if (launch.arguments.size() != abi.layout.parameters.size())
    return invalidArgument(
        formatText("the launch has {0} arguments, but the kernel takes {1}",
                   launch.arguments.size(), abi.layout.parameters.size()));
  std::vector<uint64_t> values;
  values.reserve(abi.arguments.size() +
                 (abi.launch ? abi.launch->definitions.size() : 0));
  values = launch.arguments;
  for (const Formula &scalar : abi.layout.scalars)
    LW_TRY(checkBounds(abi.arguments[scalar.index()], values[scalar.index()]));
  LW_TRY(runChecks(abi.valueChecks, values));
  if (!areAllSet(abi.work, values))
    return std::nullopt;
  if (abi.launch || abi.sums)
    evaluateAll(abi.launch ? abi.launch->definitions : abi.sums->definitions,
                values);
  LW_TRY(runChecks(abi.layoutChecks, values));
  Call call;
  for (size_t stage = 0; abi.launch && stage < abi.launch->stages.size();
       ++stage) {
    const Grid &given = abi.launch->stages[stage];
    Call::Grid grid = {.threads = unsigned(given.threads.evaluate(values)),
                       .stage = Stage(stage)};
    for (size_t axis = 0; axis < grid.blocks.size(); ++axis)
      grid.blocks[axis] = given.blocks[axis].evaluate(values);
    if (std::ranges::count(grid.blocks, 0) == 0)
      call.grids.push_back(grid);
  }
  // No argument's variable comes before its own place, but for a stage's.
  values.resize(std::max(values.size(), abi.arguments.size()));
  for (size_t index = 0; index < abi.arguments.size(); ++index)
    values[index] = values[abi.arguments[index].variable];
  values.resize(abi.arguments.size());
  if (abi.sums && !abi.launch) {
    values.end()[-2] = launch.share;
    values.end()[-1] = launch.shares;
  }
  call.arguments = std::move(values);
  return call;
}
