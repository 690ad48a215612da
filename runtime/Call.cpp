#include "runtime/Call.h"

#include "support/Text.h"

#include <algorithm>
#include <bit>

using namespace lanewise;
using namespace lanewise::simt;

static Result<uint64_t> getValue(const Argument &argument,
                                 const Launch &launch) {
  using enum ArgumentKind;
  for (auto [kind, size] : {std::pair(Rows, launch.rows),
                            {Width, launch.width},
                            {Batches, launch.batches},
                            {Pages, launch.pages},
                            {PageSize, launch.pageSize}})
    if (argument.kind == kind)
      return size;
  if (argument.kind == ScalarAddress &&
      launch.scalarAddresses.contains(argument.owner))
    return reinterpret_cast<uintptr_t>(
        launch.scalarAddresses.at(argument.owner));
  if (argument.kind == Scalar || argument.kind == ScalarAddress) {
    auto scalar = launch.scalars.find(argument.owner);
    if (scalar == launch.scalars.end())
      return invalidArgument("no value for " + quote(argument.owner));
    return argument.kind == Scalar
               ? scalar->second
               : reinterpret_cast<uintptr_t>(&scalar->second);
  }
  auto found = launch.buffers.find(argument.owner);
  if (found == launch.buffers.end())
    return invalidArgument("no buffer for " + quote(argument.owner));
  const Buffer &buffer = found->second;
  switch (argument.kind) {
  case RowStride:
    return buffer.rowStride;
  case Heads:
    return buffer.heads;
  case HeadStride:
    return buffer.headStride;
  case TableRows:
  case Length:
    return buffer.tableRows;
  case BatchStride:
    return buffer.batchStride;
  case GroupStride:
    return buffer.groupStride;
  case PageStride:
    return buffer.pageStride;
  default:
    return reinterpret_cast<uintptr_t>(buffer.data);
  }
}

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
                      const NamedValues &values) {
  return std::ranges::all_of(formulas, [&](const Formula &formula) {
    return formula.evaluate(values) != 0;
  });
}

static Status runChecks(const std::vector<Check> &checks,
                        const NamedValues &values) {
  for (const Check &check : checks) {
    if (!areAllSet(check.given, values) || check.holds.evaluate(values))
      continue;
    std::string message = check.subject + " " + check.rule;
    if (auto value = values.find(check.subject); value != values.end())
      message += formatText("; {0} is {1}", check.subject,
                            static_cast<int64_t>(value->second));
    return invalidArgument(message);
  }
  return {};
}

Result<std::optional<Call>> simt::planCall(const KernelAbi &abi,
                                           const Launch &launch) {
  NamedValues values;
  for (const Argument &argument : abi.arguments) {
    if (argument.kind == ArgumentKind::Derived)
      continue;
    LW_ASSIGN(values[argument.name], getValue(argument, launch));
    LW_TRY(checkBounds(argument, values[argument.name]));
  }
  LW_TRY(runChecks(abi.valueChecks, values));
  if (!areAllSet(abi.work, values))
    return std::nullopt;
  Call call;
  if (abi.launch)
    call.grid = abi.launch->evaluate(values);
  LW_TRY(runChecks(abi.layoutChecks, values));
  for (const Argument &argument : abi.arguments)
    call.arguments.push_back(values.at(argument.name));
  return call;
}
