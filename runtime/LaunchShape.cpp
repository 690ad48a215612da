#include "runtime/LaunchShape.h"

#include <algorithm>
#include <ranges>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static constexpr ElementType word = ElementType::I32;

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

/// On an H200, data that comes much earlier than this is gone from the cache
/// again before it is used.
static Formula countRowsAhead(const Layout &layout) {
  constexpr uint64_t bytesAhead = 4 << 20;
  uint64_t columnBytes = 0;
  for (const IndexMap &map : layout.tensors)
    if (map.role != Role::Output && map.isDense())
      columnBytes += map.channels.parts * byteSize(map.type);
  return ceilDiv(bytesAhead,
                 Formula(Max, {measureWidestRow(layout) * columnBytes, 1}));
}

/// In the later stages, y picks the tensor, and x is folded into z.
static void addSummingStages(LaunchRule &rule, const SumPlan &sums,
                             unsigned threads, Definer &define) {
  for (int stage : {0, 1}) {
    Formula most = sums.partials.front().threads[stage];
    for (const Partials &own : sums.partials | std::views::drop(1))
      most = {Max, {most, own.threads[stage]}};
    Formula blocks =
        define(stage ? "total_blocks" : "bunch_blocks", ceilDiv(most, threads));
    rule.stages.push_back({{Formula(Min, {blocks, summingFold}),
                            sums.partials.size(), ceilDiv(blocks, summingFold)},
                           threads});
  }
}

/// This is Granlund and Montgomery's division by an invariant 32-bit number.
static void prepareDivisors(const Layout &layout, Definer &define) {
  size_t count = 0;
  for (Formula given : findRowDivisors(layout)) {
    std::string number = std::to_string(count++);
    // A launch with sums goes ahead even if a size is 0.
    if (!layout.sums.empty())
      given = {Max, {given, 1}};
    Formula divisor =
        define("divisor" + number, {Min, {given, uint64_t{1} << 32}});
    Formula shift = define(shiftArgument + number, {CeilLog2, {divisor}}, word);
    Formula excess = {Subtract, {{ShiftLeft, {1, shift}}, divisor}};
    define(reciprocalArgument + number,
           ceilDiv({ShiftLeft, {excess, 32}}, divisor), word);
  }
}

/// x runs along a row and y across rows, or across strips of them. Whichever is
/// too long for the grid is folded evenly into z.
LaunchRule simt::makeLaunchRule(const Layout &layout, const Schedule &schedule,
                                const std::optional<SumPlan> &sums) {
  uint64_t most = schedule.blockThreads;
  // HIP counts a dimension's threads in 32 bits.
  LaunchRule rule = {.gridLimits = {UINT32_MAX / most, 65535, 65535}};
  if (sums)
    rule.definitions = sums->definitions;
  Definer define(layout, rule.definitions);

  Formula merged = countMergedRows(layout, schedule);
  if (schedule.mergesRows)
    merged = define("merged_rows", merged);
  Teams teams = formTeams(layout, schedule, merged * layout.width);
  bool isWhole = teams.takesWholeRows();
  Formula rowThreads = define(rowThreadsArgument, teams.rowThreads,
                              isWhole ? std::optional(word) : std::nullopt);
  Grid grid = {.threads = countBlockThreads(teams, schedule, rowThreads)};
  Formula wanted = schedule.packsRows && walksStrips(layout)
                       ? chooseStripWidth(rowThreads)
                       : rowThreads;
  if (teams.threads == 1 && !schedule.exchanges() && layout.heads.empty())
    wanted = narrowForTransposes(layout, most, wanted);
  // A whole row's team fills the block's width, which strides must not change.
  if (!isWhole)
    wanted = wantedWidth(layout, wanted);
  Formula widthLog2, width, height;
  if (schedule.packsRows) {
    width = define(blockWidthArgument, {Max, {{Min, {wanted, most}}, 1}}, word);
    height = define(blockHeightArgument,
                    {Subtract, {ceilDiv(most + 1, width), 1}}, word);
    define(widthReciprocalArgument,
           ceilDiv(uint64_t{1} << widthReciprocalBits, width), word);
  } else {
    widthLog2 = define(widthLog2Argument,
                       {Min, {{CeilLog2, {wanted}}, {CeilLog2, {most}}}}, word);
    width = {ShiftLeft, {1, widthLog2}};
    height = {ShiftRight, {most, widthLog2}};
  }
  if (isWhole) {
    // No memory holds a row whose trips need more than 31 bits.
    Formula trip = {Max, {rowThreads * schedule.vectorColumns, 1}};
    for (size_t group = 0; const Formula &columns : listWholeRows(layout))
      define(rowTripsArguments[group++], ceilDiv(columns, trip), word);
    if (teams.alignedTensor)
      define(shiftedTripsArgument,
             ceilDiv(layout.width + (schedule.vectorColumns - 1), trip), word);
    grid.threads = define("block_threads", grid.threads);
    height = {
        ShiftLeft,
        {1, define(heightLog2Argument,
                   {Subtract, {{CeilLog2, {grid.threads}}, widthLog2}}, word)}};
  }
  if (schedule.prefetches && !sums)
    define(rowsAheadArgument, countRowsAhead(layout), word);

  Formula across = ceilDiv(rowThreads, width) * listWholeRows(layout).size();
  if (schedule.spreadsBlocks) {
    across = define("blocks_needed", across);
    Formula isFull = {Equal, {across * width, rowThreads}};
    across =
        across + Formula(Equal, {Formula(BitAnd, {across, 1}) + isFull, 0});
  }
  Formula down =
      ceilDiv(sums ? sums->step : ceilDiv(layout.rows, merged), height);
  if (sums && sums->stretch)
    down = sums->stretches * define(stretchBlocksArgument, down, word);
  Formula blocks[] = {define("blocks_x", across), define("blocks_y", down)};
  auto fold = [&](int axis, const std::string &name, const char *stepName) {
    Formula folds =
        define("folds_" + name,
               {Max, {ceilDiv(blocks[axis], rule.gridLimits[axis]), 1}});
    grid.blocks[axis] = define("grid_" + name, ceilDiv(blocks[axis], folds));
    define(stepName,
           Formula(Min, {{Subtract, {folds, 1}}, 1}) * grid.blocks[axis], word);
    return folds;
  };
  Formula folds = fold(0, "x", foldXArgument);
  folds = folds * fold(1, "y", foldYArgument);
  if (layout.batches.isVariable())
    folds = {
        ShiftLeft,
        {layout.batches, define(foldsLog2Argument, {CeilLog2, {folds}}, word)}};
  grid.blocks[2] = define("grid_z", folds);
  rule.stages = {grid};
  prepareDivisors(layout, define);
  if (sums)
    addSummingStages(rule, *sums, countSummingThreads(schedule), define);
  return rule;
}
