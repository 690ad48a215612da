#include "runtime/Checks.h"

#include <algorithm>
#include <utility>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static Formula valueOf(const Argument &argument) {
  return Formula::variable(argument.name, argument.variable);
}

static Check checkMultiple(const Argument &argument, bool isPromised) {
  return {valueOf(argument),
          "must be a multiple of " + std::to_string(argument.multipleOf) +
              (isPromised ? ", as aligned=true promises" : ""),
          {Equal, {{BitAnd, {valueOf(argument), argument.multipleOf - 1}}, 0}}};
}

static Check checkNotNull(const Formula &address) {
  return {address, "must not be null", {AtMost, {1, address}}};
}

static std::vector<Check> checkValues(const KernelAbi &abi) {
  std::vector<Check> checks;
  for (const Argument &argument : abi.arguments) {
    if (argument.limit)
      checks.push_back({valueOf(argument),
                        "must be from 0 to " + std::to_string(*argument.limit),
                        {AtMost, {valueOf(argument), *argument.limit}}});
    if ((argument.limit || argument.kind == Argument::Scalar) &&
        argument.multipleOf > 1)
      checks.push_back(checkMultiple(argument, argument.limit.has_value()));
  }
  bool isFirst = true;
  for (const IndexMap &map : abi.layout.tensors) {
    if (!map.lookup || !map.isWritten())
      continue;
    const Formula &pageSize = map.dimensions.front().digits.front().divisor;
    if (std::exchange(isFirst, false))
      checks.push_back(
          {pageSize,
           "times pages must be at most " + std::to_string(maxDividedIndex),
           {AtMost, {map.lookup->limit, maxDividedIndex}}});
    if (std::optional<uint64_t> chunk = map.find(Source::Held)->size.constant())
      checks.push_back({pageSize,
                        "must be a multiple of " + std::to_string(*chunk),
                        {Equal, {{BitAnd, {pageSize, *chunk - 1}}, 0}}});
  }
  return checks;
}

static std::vector<Formula> measureWork(const Layout &layout) {
  std::vector<Formula> sizes = {layout.batches, layout.rows, layout.width};
  Formula heads;
  for (const HeadSet &set : layout.heads)
    heads = heads + set.count;
  sizes.push_back(heads);
  sizes.insert(sizes.end(), layout.sizes.begin(), layout.sizes.end());
  std::erase_if(sizes, [](const Formula &size) { return size.constant(); });
  return sizes;
}

/// Threads would race on results that overlap.
static void checkOverlaps(const IndexMap &map, const Layout &layout,
                          std::vector<Check> &checks) {
  Formula run = map.neighbouringChannels();
  if (run == 0)
    run = map.channels.whole || !map.group ? map.dimensions.back().size
                                           : map.channels.parts * layout.width;
  for (const Dimension &dimension : map.dimensions)
    if (dimension.stride.isVariable() && dimension.size != 1)
      checks.push_back({dimension.stride,
                        "must not make results overlap",
                        {AtMost, {run, {Magnitude, {dimension.stride}}}},
                        {{AtMost, {2, dimension.size}}}});
}

static std::vector<Check> checkTensor(const IndexMap &map, const KernelAbi &abi,
                                      bool isAligned) {
  std::vector<Check> checks = {checkNotNull(map.data)};
  for (const Argument &argument : abi.arguments)
    if (argument.owner == map.name && argument.multipleOf > 1)
      checks.push_back(checkMultiple(argument, isAligned));
  if (map.isWritten())
    checkOverlaps(map, abi.layout, checks);
  // A size of its own may make a tensor empty while there is work.
  std::vector<Formula> ownSizes;
  if (map.group)
    ownSizes.push_back(abi.layout.heads[*map.group].count);
  // A sum of no terms is still written, so then the others may be empty.
  if (abi.sums && !abi.layout.isSum(map))
    std::ranges::copy(measureWork(abi.layout), std::back_inserter(ownSizes));
  for (const Dimension &dimension : map.dimensions)
    if (dimension.source == Source::Held || abi.layout.isSum(map) ||
        (dimension.follows(Source::Row) && dimension.size != abi.layout.rows))
      ownSizes.push_back(dimension.size);
  for (Check &check : checks)
    check.given.insert(check.given.end(), ownSizes.begin(), ownSizes.end());
  return checks;
}

void simt::addChecks(KernelAbi &abi, bool isAligned) {
  abi.valueChecks = checkValues(abi);
  if (!abi.sums)
    abi.work = measureWork(abi.layout);
  for (const IndexMap &map : abi.layout.tensors)
    for (Check &check : checkTensor(map, abi, isAligned))
      abi.layoutChecks.push_back(std::move(check));
  for (const Argument &argument : abi.arguments)
    if (argument.kind == Argument::ScalarAddress)
      abi.layoutChecks.insert(
          abi.layoutChecks.end(),
          {checkNotNull(valueOf(argument)), checkMultiple(argument, false)});
  if (abi.sums) {
    const Argument &workspace = abi.arguments[abi.layout.workspace.index()];
    abi.layoutChecks.push_back(checkMultiple(workspace, false));
    abi.layoutChecks.push_back(checkNotNull(valueOf(workspace)));
    abi.layoutChecks.back().given = {abi.sums->workspaceBytes};
  }
  if (!abi.launch)
    return;
  for (const Grid &grid : abi.launch->stages)
    for (size_t axis = 0; axis < grid.blocks.size(); ++axis)
      if (const Formula &blocks = grid.blocks[axis]; !blocks.constant())
        abi.layoutChecks.push_back(
            {blocks,
             "must fit a grid; the tensors are too large for one launch",
             {AtMost, {blocks, abi.launch->gridLimits[axis]}}});
}
