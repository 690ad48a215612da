#include "targets/launcher/AbiJson.h"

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

static Json describeLaunch(const simt::LaunchRule &rule) {
  Json launch = {{"block", {rule.blockThreads, 1, 1}}};
  for (const simt::Definition &definition : rule.definitions)
    launch["definitions"][definition.name] = definition.value.print();
  for (const Formula &blocks : rule.grid)
    launch["grid"].push_back(blocks.print());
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
  for (const simt::Argument &argument : abi.arguments)
    entries["arguments"].push_back(describeArgument(argument));
  if (abi.launch) {
    entries["argument_bytes"] = abi.argumentBytes;
    entries["launch"] = describeLaunch(*abi.launch);
  }
  entries["checks"]["values"] = describeChecks(abi.valueChecks);
  for (const Formula &size : abi.work)
    entries["checks"]["work"].push_back(size.print());
  entries["checks"]["layout"] = describeChecks(abi.layoutChecks);
  return entries;
}
