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

Result<std::optional<Call>> simt::planCall(const KernelAbi &abi,
                                           const Launch &launch) {
  if (launch.arguments.size() != abi.layout.parameters.size())
    return invalidArgument(
        formatText("the launch has {0} arguments, but the kernel takes {1}",
                   launch.arguments.size(), abi.layout.parameters.size()));
  std::vector<uint64_t> values = launch.arguments;
  for (const Formula &scalar : abi.layout.scalars)
    LW_TRY(checkBounds(abi.arguments[scalar.index()], values[scalar.index()]));
  LW_TRY(runChecks(abi.valueChecks, values));
  if (!areAllSet(abi.work, values))
    return std::nullopt;
  Call call;
  if (abi.launch) {
    values.reserve(values.size() + abi.launch->definitions.size());
    for (const Definition &definition : abi.launch->definitions)
      values.push_back(definition.value.evaluate(values));
    for (size_t axis = 0; axis < call.grid.size(); ++axis)
      call.grid[axis] = abi.launch->grid[axis].evaluate(values);
  }
  LW_TRY(runChecks(abi.layoutChecks, values));
  // No argument's variable comes before its own place.
  for (size_t index = 0; index < abi.arguments.size(); ++index)
    values[index] = values[abi.arguments[index].variable];
  values.resize(abi.arguments.size());
  call.arguments = std::move(values);
  return call;
}
