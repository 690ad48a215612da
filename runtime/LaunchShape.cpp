#include "runtime/LaunchShape.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static uint64_t log2Of(uint64_t powerOfTwo) {
  return std::countr_zero(powerOfTwo);
}

static Formula countSlots(const Signature &signature,
                          const Schedule &schedule) {
  auto apply = [](Formula::Op op, Formula a, uint64_t b) {
    return b == 1 ? a : Formula(op, {std::move(a), b});
  };
  uint64_t fixedWidth = signature.options.width;
  uint64_t columns = schedule.vectorColumns;
  std::optional<Formula> shares;
  for (const std::string &group : findHeadGroups(signature)) {
    Formula heads(argumentName(ArgumentKind::Heads, group));
    Formula own = apply(CeilDiv, heads, schedule.headsPerThread);
    shares = shares ? Formula(Add, {*shares, own}) : own;
  }
  if (shares)
    return apply(Multiply, *shares, fixedWidth / columns);
  Formula width = fixedWidth ? Formula(fixedWidth)
                             : Formula(argumentName(ArgumentKind::Width));
  Formula vectors(ShiftRight, {width, log2Of(columns)});
  Formula groups = apply(CeilDiv, vectors,
                         schedule.vectorsPerThread * schedule.vectorSpacing);
  Formula slots = apply(Multiply, groups, schedule.vectorSpacing);
  if (schedule.vectorSpacing > 1)
    slots = Formula(Min, {slots, vectors});
  if (schedule.hasTail)
    slots = Formula(Add, {slots, Formula(BitAnd, {width, columns - 1})});
  return fixedWidth ? slots.evaluate({}) : slots;
}

/// How many slots wide a block wants to be. Threads find their elements at
/// 32-bit offsets from their block's, and multiply strides in 24 bits. So a
/// long or negative row stride asks for a wide block, which has a single row.
static Formula wantedSlots(const Signature &signature, Formula slots) {
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    if (!map.followsRows() || map.holdsIndices())
      continue;
    for (const TensorSlice &tensor : map.tensors) {
      Formula stride(argumentName(ArgumentKind::RowStride, tensor.name));
      slots = Formula(Max, {slots, Formula(ShiftRight, {stride, 12})});
    }
  }
  return slots;
}

/// x runs along a row and y across rows. Whichever is too long for the grid is
/// folded evenly into z.
LaunchRule simt::makeLaunchRule(const Signature &signature,
                                const Schedule &schedule) {
  uint64_t threads = schedule.blockThreads;
  // HIP counts a dimension's threads in 32 bits.
  LaunchRule rule = {.blockThreads = schedule.blockThreads,
                     .gridLimits = {UINT32_MAX / threads, 65535, 65535}};
  auto define = [&](const char *name, Formula::Op op,
                    std::vector<Formula> operands) {
    rule.definitions.push_back({name, Formula(op, std::move(operands))});
    return Formula(std::string(name));
  };
  auto defineArgument = [&](const char *name, Formula::Op op,
                            std::vector<Formula> operands) {
    Formula value = define(name, op, std::move(operands));
    rule.definitions.back().isArgument = true;
    return value;
  };
  rule.definitions.push_back({"slots", countSlots(signature, schedule)});
  Formula slots(std::string("slots"));
  Formula slotsLog2 = defineArgument(
      slotsLog2Argument, Min,
      {{CeilLog2, {wantedSlots(signature, slots)}}, log2Of(threads)});
  Formula blocks[] = {
      define("blocks_x", CeilDiv, {slots, {ShiftLeft, {1, slotsLog2}}}),
      define("blocks_y", CeilDiv,
             {Formula(argumentName(ArgumentKind::Rows)),
              {ShiftRight, {threads, slotsLog2}}})};
  auto fold = [&](int axis, const char *foldsName, const char *gridName,
                  const char *stepName) {
    Formula folds = define(
        foldsName, Max, {{CeilDiv, {blocks[axis], rule.gridLimits[axis]}}, 1});
    rule.grid[axis] = define(gridName, CeilDiv, {blocks[axis], folds});
    defineArgument(stepName, Multiply,
                   {{Min, {{Subtract, {folds, 1}}, 1}}, rule.grid[axis]});
    return folds;
  };
  Formula foldsX = fold(0, "folds_x", "grid_x", foldSlotsArgument);
  Formula foldsY = fold(1, "folds_y", "grid_y", foldRowsArgument);
  rule.grid[2] = define("grid_z", Multiply, {foldsX, foldsY});
  return rule;
}
