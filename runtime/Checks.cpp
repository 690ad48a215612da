#include "runtime/Checks.h"

#include "runtime/TensorLayout.h"

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static Check checkMultiple(const Argument &argument, bool isPromised) {
  return {argument.name,
          "must be a multiple of " + std::to_string(argument.multipleOf) +
              (isPromised ? ", as aligned=true promises" : ""),
          {Equal,
           {{BitAnd, {Formula(argument.name), argument.multipleOf - 1}}, 0}}};
}

static bool isCountOrScalar(const Argument &argument) {
  return argument.limit || argument.kind == ArgumentKind::Scalar;
}

static std::vector<Check> checkValues(const KernelAbi &abi) {
  std::vector<Check> checks;
  for (const Argument &argument : abi.arguments) {
    if (argument.limit)
      checks.push_back({argument.name,
                        "must be from 0 to " + std::to_string(*argument.limit),
                        {AtMost, {Formula(argument.name), *argument.limit}}});
    if (isCountOrScalar(argument) && argument.multipleOf > 1)
      checks.push_back(
          checkMultiple(argument, argument.kind == ArgumentKind::Width));
    if (argument.kind == ArgumentKind::PageSize)
      checks.push_back(
          {argument.name,
           "times pages must be at most " + std::to_string(maxSlots),
           {AtMost,
            {{Multiply,
              {Formula(argumentName(ArgumentKind::Pages)),
               Formula(argument.name)}},
             maxSlots}}});
  }
  return checks;
}

static std::vector<Formula> measureWork(const KernelAbi &abi) {
  std::vector<Formula> sizes;
  std::optional<Formula> heads;
  for (const Argument &argument : abi.arguments) {
    Formula size(argument.name);
    if (argument.kind == ArgumentKind::Heads)
      heads = heads ? Formula(Add, {*heads, size}) : size;
    else if (argument.kind == ArgumentKind::Batches ||
             argument.kind == ArgumentKind::Rows ||
             argument.kind == ArgumentKind::Width)
      sizes.push_back(size);
  }
  if (heads)
    sizes.push_back(*heads);
  return sizes;
}

/// Threads would race on results that overlap.
static void checkOverlaps(const TensorLayout &tensor,
                          std::vector<Check> &checks) {
  for (const Extent &extent : tensor.shape) {
    if (extent.dimension.stride == Stride::One)
      continue;
    std::string stride =
        argumentName(argumentKindOf(extent.dimension.stride), tensor.name);
    checks.push_back({stride,
                      "must not make results overlap",
                      {AtMost, {tensor.run, {Magnitude, {Formula(stride)}}}},
                      {{AtMost, {2, extent.size}}}});
  }
}

static Check checkNotNull(const std::string &address) {
  return {address, "must not be null", {AtMost, {1, Formula(address)}}};
}

/// A size of its own may make a tensor empty while there is work.
static std::vector<Formula> findOwnSizes(const TensorLayout &tensor) {
  using enum Coordinate;
  std::vector<Formula> sizes;
  if (!tensor.leader.empty())
    sizes.emplace_back(argumentName(ArgumentKind::Heads, tensor.leader));
  for (const Extent &extent : tensor.shape)
    if (Coordinate at = extent.dimension.coordinate;
        at == Lookup || at == Page || at == Place || at == Entry)
      sizes.push_back(extent.size);
  return sizes;
}

static std::vector<Check> checkTensor(const TensorLayout &tensor,
                                      const KernelAbi &abi, bool isAligned) {
  std::vector<Check> checks = {
      checkNotNull(argumentName(ArgumentKind::Data, tensor.name))};
  for (const Argument &argument : abi.arguments)
    if (argument.owner == tensor.name && argument.multipleOf > 1)
      checks.push_back(checkMultiple(argument, isAligned));
  if (tensor.view->isWritten())
    checkOverlaps(tensor, checks);
  for (const Formula &size : findOwnSizes(tensor))
    for (Check &check : checks)
      check.given.push_back(size);
  return checks;
}

void simt::addChecks(KernelAbi &abi, const Signature &signature) {
  abi.valueChecks = checkValues(abi);
  abi.work = measureWork(abi);
  for (const TensorLayout &tensor : layoutsOf(signature))
    for (Check &check : checkTensor(tensor, abi, signature.options.aligned))
      abi.layoutChecks.push_back(std::move(check));
  for (const Argument &argument : abi.arguments)
    if (argument.kind == ArgumentKind::ScalarAddress)
      abi.layoutChecks.insert(
          abi.layoutChecks.end(),
          {checkNotNull(argument.name), checkMultiple(argument, false)});
  if (!abi.launch)
    return;
  for (size_t axis = 0; axis < abi.launch->grid.size(); ++axis) {
    const Formula &blocks = abi.launch->grid[axis];
    abi.layoutChecks.push_back(
        {blocks.print(),
         "must fit a grid; the tensors are too large for one launch",
         {AtMost, {blocks, abi.launch->gridLimits[axis]}}});
  }
}
