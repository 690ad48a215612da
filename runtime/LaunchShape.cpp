#include "runtime/LaunchShape.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static uint64_t log2Of(uint64_t powerOfTwo) {
  return std::countr_zero(powerOfTwo);
}

static Formula apply(Formula::Op op, Formula a, uint64_t b) {
  return b == 1 ? a : Formula(op, {std::move(a), b});
}

static Formula countHeadShares(const HeadSet &set, const Schedule &schedule) {
  Formula heads(argumentName(ArgumentKind::Heads, set.leader));
  return apply(CeilDiv, heads, schedule.headsPerThread);
}

static Formula widthOf(const Signature &signature) {
  uint64_t fixed = signature.options.width;
  return fixed ? Formula(fixed) : Formula(argumentName(ArgumentKind::Width));
}

static Formula countTeamSlots(const Signature &signature,
                              const Schedule &schedule) {
  std::optional<Formula> slots;
  for (const HeadSet &set : findHeadSets(signature)) {
    Formula own =
        apply(Multiply, countHeadShares(set, schedule), schedule.teamThreads);
    // Each group of heads has code of its own, so no wave may hold two.
    slots =
        slots
            ? Formula(Add, {apply(Multiply, apply(CeilDiv, *slots, waveThreads),
                                  waveThreads),
                            own})
            : own;
  }
  if (slots)
    return *slots;
  if (schedule.spanColumns > 0)
    return apply(Multiply,
                 apply(CeilDiv, widthOf(signature), schedule.spanColumns),
                 schedule.teamThreads);
  // Only the width decides a team's size, and with it the order of its sums.
  Formula wanted = apply(CeilDiv, widthOf(signature),
                         schedule.vectorColumns * schedule.vectorsPerThread);
  return {Min, {{Max, {wanted, schedule.teamThreads}}, schedule.blockThreads}};
}

static Formula countSlots(const Signature &signature,
                          const Schedule &schedule) {
  if (schedule.hasTeams())
    return countTeamSlots(signature, schedule);
  uint64_t fixedWidth = signature.options.width;
  uint64_t columns = schedule.vectorColumns;
  std::optional<Formula> shares;
  for (const HeadSet &set : findHeadSets(signature)) {
    Formula own = countHeadShares(set, schedule);
    shares = shares ? Formula(Add, {*shares, own}) : own;
  }
  if (shares)
    return apply(Multiply, *shares, fixedWidth / columns);
  Formula width = widthOf(signature);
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

/// How many rows go into one: all of them, if no tensor has gaps between them.
static Formula countMergedRows(const Signature &signature) {
  Formula rows(argumentName(ArgumentKind::Rows));
  for (const View &view : signature.views) {
    Formula stride(argumentName(ArgumentKind::RowStride, view.name));
    if (addressMapOf(view, signature).has(Stride::Row))
      rows = Formula(Multiply, {rows, {Equal, {stride, widthOf(signature)}}});
  }
  return {Max, {rows, 1}};
}

static Formula countMergedSlots(Signature signature, const Schedule &schedule,
                                const Formula &mergedRows) {
  Formula width(Multiply, {mergedRows, widthOf(signature)});
  signature.options.width = 0;
  return countSlots(signature, schedule)
      .substitute({{argumentName(ArgumentKind::Width), width}});
}

/// How many slots wide a block wants to be. Threads find their elements at
/// 32-bit offsets from their block's, and multiply strides in 24 bits. So a
/// long or negative row stride asks for a wide block, which has a single row.
static Formula wantedSlots(const Signature &signature, Formula slots) {
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    if (!map.followsRows() || view.holdsIndices())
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
  Formula rows(argumentName(ArgumentKind::Rows));
  if (schedule.mergesRows) {
    rule.definitions.push_back({"merged_rows", countMergedRows(signature)});
    Formula merged(std::string("merged_rows"));
    rows = Formula(CeilDiv, {rows, merged});
    rule.definitions.push_back(
        {"slots", countMergedSlots(signature, schedule, merged)});
  } else {
    rule.definitions.push_back({"slots", countSlots(signature, schedule)});
  }
  Formula slots(std::string("slots"));
  Formula slotsLog2 = defineArgument(
      slotsLog2Argument, Min,
      {{CeilLog2,
        {schedule.hasTeams() ? slots : wantedSlots(signature, slots)}},
       log2Of(threads)});
  Formula blocks[] = {
      define("blocks_x", CeilDiv, {slots, {ShiftLeft, {1, slotsLog2}}}),
      define("blocks_y", CeilDiv, {rows, {ShiftRight, {threads, slotsLog2}}})};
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
  if (signature.isBatched()) {
    Formula foldsLog2 = defineArgument(foldsLog2Argument, CeilLog2,
                                       {{Multiply, {foldsX, foldsY}}});
    rule.grid[2] =
        define("grid_z", ShiftLeft,
               {Formula(argumentName(ArgumentKind::Batches)), foldsLog2});
  } else {
    rule.grid[2] = define("grid_z", Multiply, {foldsX, foldsY});
  }
  return rule;
}
