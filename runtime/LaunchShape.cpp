#include "runtime/LaunchShape.h"

#include "runtime/Teams.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

Formula simt::countMergedRows(const Layout &layout, const Schedule &schedule) {
  if (!schedule.mergesRows)
    return 1;
  Formula rows = layout.rows;
  for (const IndexMap &map : layout.tensors)
    if (const Dimension *row = map.find(Source::Row))
      rows = rows * Formula(Equal, {row->stride, layout.width});
  return {Max, {rows, 1}};
}

std::vector<Formula> simt::findRowDivisors(const Layout &layout) {
  std::vector<Formula> divisors;
  auto add = [&](const Formula &divisor) {
    if (!divisor.constant() && std::ranges::count(divisors, divisor) == 0)
      divisors.push_back(divisor);
  };
  for (const IndexMap &map : layout.tensors) {
    for (const Dimension &dimension : map.dimensions) {
      if (dimension.source != Source::Row)
        continue;
      for (const auto &[divisor, modulus] : dimension.digits) {
        add(divisor);
        if (modulus && !modulus->constant())
          add(divisor * *modulus);
      }
    }
  }
  return divisors;
}

/// In a transposed tensor, a column's rows are the neighbours in memory. Then
/// a block is narrow and tall, so that its threads use what each other fetch.
static Formula narrowForTransposes(const Layout &layout, uint64_t blockThreads,
                                   Formula threads) {
  // On an H200, two threads are a sixth slower than this, and 16 a third.
  constexpr uint64_t tileThreads = 4;
  for (const IndexMap &map : layout.tensors) {
    const Dimension *columns = map.find(Source::Channel);
    if (!columns || !columns->stride.isVariable())
      continue;
    for (const Dimension &rows : map.dimensions) {
      if (rows.source != Source::Row ||
          (!rows.digits.empty() && rows.digits.back().divisor != 1))
        continue;
      Formula isTransposed = Formula(Equal, {rows.stride, 1}) *
                             Formula(AtMost, {2, columns->stride});
      Formula height = {Max, {isTransposed * rows.size, 1}};
      threads = {
          Min, {threads, {Max, {ceilDiv(blockThreads, height), tileThreads}}}};
    }
  }
  return threads;
}

/// How many threads wide a block wants to be. Threads find their elements at
/// 32-bit offsets from their block's, and multiply strides in 24 bits. So a
/// long or negative row stride asks for a wide block, which has a single row.
static Formula wantedWidth(const Layout &layout, Formula threads) {
  for (const IndexMap &map : layout.tensors)
    if (map.followsRows() && map.find(Source::Row)->stride.isVariable())
      threads = {Max,
                 {threads, {ShiftRight, {map.find(Source::Row)->stride, 12}}}};
  return threads;
}

/// x runs along a row and y across rows. Whichever is too long for the grid is
/// folded evenly into z.
LaunchRule simt::makeLaunchRule(const Layout &layout,
                                const Schedule &schedule) {
  uint64_t threads = schedule.blockThreads;
  // HIP counts a dimension's threads in 32 bits.
  LaunchRule rule = {.blockThreads = schedule.blockThreads,
                     .gridLimits = {UINT32_MAX / threads, 65535, 65535}};
  auto define = [&](const std::string &name, Formula value) {
    rule.definitions.push_back({name, std::move(value)});
    return Formula::variable(name, layout.parameters.size() +
                                       rule.definitions.size() - 1);
  };
  auto defineArgument = [&](const std::string &name, Formula value) {
    Formula variable = define(name, std::move(value));
    rule.definitions.back().isArgument = true;
    return variable;
  };

  Formula merged = countMergedRows(layout, schedule);
  if (schedule.mergesRows)
    merged = define("merged_rows", merged);
  Teams teams = formTeams(layout, schedule, merged * layout.width);
  Formula rowThreads = define("row_threads", teams.rowThreads);
  Formula wanted = rowThreads;
  if (teams.threads == 1 && !schedule.exchanges() && layout.heads.empty())
    wanted = narrowForTransposes(layout, threads, wanted);
  // A whole row's team fills the block's width, which strides must not change.
  if (!teams.takesWholeRows())
    wanted = wantedWidth(layout, wanted);
  Formula widthLog2 = defineArgument(
      widthLog2Argument, {Min, {{CeilLog2, {wanted}}, {CeilLog2, {threads}}}});
  Formula blocks[] = {
      define("blocks_x", ceilDiv(rowThreads, {ShiftLeft, {1, widthLog2}})),
      define("blocks_y", ceilDiv(ceilDiv(layout.rows, merged),
                                 {ShiftRight, {threads, widthLog2}}))};
  auto fold = [&](int axis, const std::string &name, const char *stepName) {
    Formula folds =
        define("folds_" + name,
               {Max, {ceilDiv(blocks[axis], rule.gridLimits[axis]), 1}});
    rule.grid[axis] = define("grid_" + name, ceilDiv(blocks[axis], folds));
    defineArgument(stepName,
                   Formula(Min, {{Subtract, {folds, 1}}, 1}) * rule.grid[axis]);
    return folds;
  };
  Formula folds = fold(0, "x", foldXArgument);
  folds = folds * fold(1, "y", foldYArgument);
  if (layout.batches.isVariable())
    folds = {ShiftLeft,
             {layout.batches,
              defineArgument(foldsLog2Argument, {CeilLog2, {folds}})}};
  rule.grid[2] = define("grid_z", folds);

  // This is Granlund and Montgomery's division by an invariant 32-bit number.
  size_t count = 0;
  for (const Formula &given : findRowDivisors(layout)) {
    std::string number = std::to_string(count++);
    Formula divisor =
        define("divisor" + number, {Min, {given, uint64_t{1} << 32}});
    Formula shift =
        defineArgument(shiftArgument + number, {CeilLog2, {divisor}});
    Formula excess = {Subtract, {{ShiftLeft, {1, shift}}, divisor}};
    defineArgument(reciprocalArgument + number,
                   ceilDiv({ShiftLeft, {excess, 32}}, divisor));
  }
  return rule;
}
