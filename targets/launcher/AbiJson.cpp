#include "targets/launcher/AbiJson.h"

#include <ranges>

using namespace lanewise;

static Json describeArgument(const simt::Argument &argument) {
  Json entry = {{"name", argument.name}, {"kind", argument.word}};
  if (!argument.owner.empty())
    entry["owner"] = argument.owner;
  entry["type"] = nameOf(argument.type);
  entry["offset"] = argument.offset;
  entry["bytes"] = argument.bytes;
  entry["multiple_of"] = argument.multipleOf;
  return entry;
}

static Json describeAll(const std::vector<simt::Definition> &definitions) {
  Json entries;
  for (const simt::Definition &definition : definitions)
    entries[definition.name] = definition.value.print();
  return entries;
}

static void addGrid(Json &entry, const simt::Grid &grid) {
  std::optional<uint64_t> threads = grid.threads.constant();
  entry["block"] = {threads ? Json(*threads) : Json(grid.threads.print()), 1,
                    1};
  for (const Formula &blocks : grid.blocks)
    entry["grid"].push_back(blocks.print());
}

static Json describeLaunch(const simt::LaunchRule &rule) {
  Json launch = {{"block", nullptr},
                 {"definitions", describeAll(rule.definitions)}};
  addGrid(launch, rule.stages.front());
  for (const simt::Grid &grid : rule.stages | std::views::drop(1))
    addGrid(launch["later_stages"].emplace_back(), grid);
  launch["may_start_early"] = rule.mayStartEarly;
  return launch;
}

static Json describeChecks(const std::vector<simt::Check> &checks) {
  Json entries = Json::array();
  for (const simt::Check &check : checks) {
    Json &entry = entries.emplace_back();
    entry["rule"] = check.subject.print() + " " + check.rule;
    entry["holds"] = check.holds.print();
    for (const Formula &condition : check.given)
      entry["given"].push_back(condition.print());
  }
  return entries;
}

Json lanewise::describeAbi(const simt::KernelAbi &abi) {
  Json entries = {{"symbol", abi.symbol}};
  for (const simt::Argument &argument : abi.inCodesOrder())
    entries["arguments"].push_back(describeArgument(argument));
  if (abi.launch) {
    entries["argument_bytes"] = abi.argumentBytes;
    entries["launch"] = describeLaunch(*abi.launch);
  }
  if (abi.sums)
    entries["workspace"] = {{"definitions", describeAll(abi.sums->definitions)},
                            {"bytes", abi.sums->workspaceBytes.print()}};
  entries["checks"]["values"] = describeChecks(abi.valueChecks);
  entries["checks"]["work"] = Json::array();
  for (const Formula &size : abi.work)
    entries["checks"]["work"].push_back(size.print());
  entries["checks"]["layout"] = describeChecks(abi.layoutChecks);
  return entries;
}
