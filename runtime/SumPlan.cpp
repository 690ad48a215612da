#include "runtime/SumPlan.h"

#include <algorithm>
#include <ranges>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

/// A strip's rows are added in order, so its error grows with their number.
static constexpr uint64_t mostSteps = 256;
/// Shorter strips move more bytes in partial sums than they gain in threads.
static constexpr uint64_t fewestSteps = 8;
/// The CPU's threads share out this many strips, if each gets as many rows.
static constexpr uint64_t serialStrips = 32;
/// With few rows, they share out up to this many short ones.
static constexpr uint64_t fewSerialStrips = 4;
/// An element with more terms than this has them added up in bunches.
static constexpr uint64_t mostDirectTerms = 1024;

static constexpr uint64_t alignedFloats = workspaceAlignment / sizeof(float);

static Formula atLeastOne(const Formula &count) { return {Max, {count, 1}}; }

static Formula floorDiv(const Formula &a, const Formula &b) {
  return {Subtract, {ceilDiv(a + 1, atLeastOne(b)), 1}};
}

static Formula roundUp(const Formula &count, const Formula &unit) {
  return ceilDiv(count, atLeastOne(unit)) * unit;
}

/// The digits that both ranges have, if there are any and all their ends nest.
static std::optional<RowRange> intersect(RowRange first, RowRange second) {
  if (divides(first.low, second.low))
    std::swap(first, second);
  if (!divides(second.low, first.low))
    return std::nullopt;
  if (!first.high || (second.high && divides(*second.high, *first.high)))
    std::swap(first.high, second.high);
  if (!first.high)
    return first;
  bool nests = (!second.high || divides(*first.high, *second.high)) &&
               divides(first.low, *first.high) &&
               !divides(*first.high, first.low);
  return nests ? std::optional(first) : std::nullopt;
}

/// The innermost digits of the row that every sum lacks.
static std::optional<RowRange> findWalkedDigits(const Layout &layout) {
  std::vector<RowRange> common = {{}};
  for (size_t tensor : layout.sums) {
    std::vector<RowRange> narrowed;
    for (const RowRange &own : layout.tensors[tensor].cutRows())
      for (const RowRange &shared : common)
        if (std::optional<RowRange> both = intersect(own, shared);
            both && !own.isKept)
          narrowed.push_back(*both);
    common = std::move(narrowed);
  }
  return common.empty() ? std::nullopt : std::optional(common.front());
}

bool simt::walksStrips(const Layout &layout) {
  return !layout.sums.empty() && findWalkedDigits(layout);
}

Formula simt::chooseStripWidth(const Formula &rowThreads) {
  Formula isNarrow = {AtMost, {rowThreads, uint64_t{2} * waveThreads}};
  return {Max, {isNarrow * rowThreads, {Min, {rowThreads, waveThreads}}}};
}

/// Into how many strips to cut `length` rows, where a launch has `repeats` such
/// sets of rows. They are just enough to fill a chip once.
static Formula countStrips(const Layout &layout, const Schedule &schedule,
                           Definer &define, const Formula &length,
                           const Formula &inner, const Formula &repeats) {
  Formula wanted = {Max,
                    {{Min, {serialStrips, ceilDiv(length, serialStrips)}},
                     {Min, {fewSerialStrips, ceilDiv(length, fewestSteps)}}}};
  bool shifts = false;
  // This many columns may come before a row, in its first shifted vector.
  uint64_t rest = schedule.vectorColumns - 1;
  Formula mostLag = Formula(Min, {{BitAnd, {layout.width, rest}}, 1}) * rest;
  if (!schedule.isSerial()) {
    // The plan must not depend on addresses, as shifted vectors do.
    shifts =
        formTeams(layout, schedule, layout.width).alignedTensor.has_value();
    Schedule unshifted = schedule;
    unshifted.testsAlignment = false;
    Teams teams = formTeams(layout, unshifted,
                            shifts ? layout.width + mostLag : layout.width);
    Formula needed = define("strip_threads", teams.rowThreads);
    Formula block =
        define("strip_block", countBlockThreads(teams, schedule, needed));
    // A block takes as many narrow rows as fit it.
    Formula room =
        schedule.packsRows
            ? ceilDiv(block,
                      atLeastOne(floorDiv(block, chooseStripWidth(needed))))
            : Formula(ShiftLeft, {1, {CeilLog2, {needed}}});
    room = define("strip_width", {Min, {room, block}});
    Formula occupied = define("strip_room", roundUp(needed, room));
    Formula resident = floorDiv(schedule.residentThreads, block) * block *
                       schedule.multiprocessors;
    // A block that was left over would run alone, after all the others.
    Formula height = define("strip_height", floorDiv(block, room));
    wanted = define("chip_strips",
                    floorDiv(resident, occupied * repeats * height) * height);
    wanted = {
        Min,
        {wanted, {Max, {ceilDiv(length, fewestSteps), ceilDiv(wanted, 4)}}}};
    wanted = {Max, {wanted, ceilDiv(block, atLeastOne(room * inner))}};
  }
  // Vectors can be shifted only if a strip's rows are all misaligned alike.
  // They are if the step is a multiple of a vector's columns.
  Formula unit = 1;
  if (shifts) {
    unit = define("strip_unit", mostLag + 1);
    wanted = floorDiv(wanted, unit) * unit;
  }
  wanted = atLeastOne(wanted);
  Formula steps = {Min, {ceilDiv(length, wanted), mostSteps}};
  Formula strips = ceilDiv(length, atLeastOne(steps));
  return define("strips",
                shifts ? Formula(Min, {roundUp(strips, unit), length}) : strips,
                ElementType::I64);
}

Formula simt::countUnits(const IndexMap &map, const Layout &layout,
                         const Schedule &schedule, size_t group) {
  if (map.has(Source::Channel))
    return 1;
  return ceilDiv(layout.heads.empty() ? layout.width
                                      : Formula(layout.heads[group].columns),
                 schedule.vectorColumns);
}

/// The walked digits are replaced by the strip's number.
static std::vector<SumAxis> listAxes(const IndexMap &map, const Layout &layout,
                                     const Schedule &schedule,
                                     const std::optional<RowRange> &walked,
                                     const Formula &strips) {
  Formula units =
      layout.heads.empty() ? countUnits(map, layout, schedule, 0) : 0;
  for (size_t group = 0; group < layout.heads.size(); ++group)
    if (map.group.value_or(group) == group)
      units = units + layout.heads[group].count *
                          countUnits(map, layout, schedule, group);
  std::vector<SumAxis> axes = {{Source::Head, units, map.has(Source::Head)}};
  auto addRows = [&](const Formula &low, const std::optional<Formula> &high,
                     bool isKept) {
    Formula size = ceilDiv(high.value_or(layout.rows), atLeastOne(low));
    if (!high || !divides(*high, low))
      axes.push_back({Source::Row, size, isKept, low, size});
  };
  for (const RowRange &range : map.cutRows()) {
    if (range.isKept || !walked || !intersect(range, *walked)) {
      addRows(range.low, range.high, range.isKept);
      continue;
    }
    addRows(range.low, walked->low, false);
    axes.push_back(
        {Source::Row, strips, false, walked->low,
         ceilDiv(walked->high.value_or(0), atLeastOne(walked->low))});
    if (walked->high)
      addRows(*walked->high, range.high, false);
  }
  axes.push_back({Source::Batch, layout.batches, map.has(Source::Batch)});
  std::ranges::reverse(axes);
  return axes;
}

unsigned simt::countInterleavedVectors(const Schedule &schedule) {
  return schedule.isSerial() || schedule.vectorColumns <= floatsAtOnce ? 1 : 8;
}

unsigned simt::countSummingThreads(const Schedule &schedule) {
  return schedule.exchanges() ? std::min(schedule.blockThreads, narrowRowsBlock)
                              : schedule.blockThreads;
}

/// Lays the partial sums out from `used`, and moves that past them.
static void place(Partials &own, const Layout &layout, const Schedule &schedule,
                  Definer &define, Formula &used) {
  const IndexMap &map = own.mapIn(layout);
  // A kernel takes as arguments whatever would cost it a long division.
  auto pass = [&](const std::string &word, const Formula &value) {
    return value.constant() || value.isVariable()
               ? value
               : define(word + std::to_string(own.tensor), value,
                        ElementType::I64);
  };
  Formula places = 1, terms = 1;
  own.rows = pass("sum_rows", own.rows);
  for (SumAxis &axis : own.axes) {
    std::string number = std::to_string(&axis - own.axes.data()) + "_";
    bool isAlike = axis.radix == axis.size;
    axis.size = pass("axis" + number, axis.size);
    axis.radix = isAlike ? axis.size : pass("radix" + number, axis.radix);
    Formula &product = axis.isKept ? places : terms;
    product = product * axis.size;
  }
  own.places = pass("places", places);
  own.terms = pass("terms", terms);
  if (map.has(Source::Channel)) {
    Formula columns = layout.width;
    if (map.group)
      columns = layout.countColumns(map.viewName, *map.group);
    own.vectors = ceilDiv(columns, schedule.vectorColumns);
    own.partFloats = roundUp(own.vectors, countInterleavedVectors(schedule)) *
                     schedule.vectorColumns;
  }
  own.bunchLog2 = pass("bunch_log2_",
                       {Max, {{ShiftRight, {{CeilLog2, {own.terms}}, 1}}, 7}});
  own.bunches =
      pass("bunches", Formula(AtMost, {mostDirectTerms + 1, own.terms}) *
                          ceilDiv(own.terms, {ShiftLeft, {1, own.bunchLog2}}));
  auto reserve = [&](const char *word, const Formula &count) {
    Formula start = pass(word, used);
    used = start +
           roundUp(own.places * count * own.partFloats * map.channels.parts,
                   alignedFloats);
    return start;
  };
  own.start = reserve("terms_at", own.terms);
  own.bunchesStart = reserve("bunches_at", own.bunches);

  // A team is at most a wave, and each of its threads has a few terms.
  unsigned termsAtOnce = map.has(Source::Channel) ? 4 : 16;
  unsigned mostLog2 = schedule.isSerial() ? 0 : 5;
  Formula last = own.bunches + Formula(Equal, {own.bunches, 0}) * own.terms;
  own.teamLog2[0] = mostLog2;
  own.teamLog2[1] =
      pass("team_log2_",
           {Min, {{CeilLog2, {ceilDiv(last, termsAtOnce)}}, mostLog2}});
  own.threads[0] = {ShiftLeft,
                    {own.places * own.vectors * own.bunches, own.teamLog2[0]}};
  own.threads[1] = {ShiftLeft, {own.places * own.vectors, own.teamLog2[1]}};
}

std::optional<SumPlan> simt::planSums(const Layout &layout,
                                      const Schedule &schedule) {
  if (layout.sums.empty())
    return std::nullopt;
  SumPlan plan;
  Definer define(layout, plan.definitions);
  // A place whose rows lie past the last still needs its terms, which are 0.
  Formula reach = layout.rows;
  for (size_t tensor : layout.sums) {
    Formula top = layout.tensors[tensor].cutRows().back().low;
    plan.partials.push_back(
        {.tensor = tensor,
         .rows = top == 1 ? layout.rows : roundUp(layout.rows, top)});
    if (top != 1)
      reach = {Max, {reach, plan.partials.back().rows}};
  }

  std::optional<RowRange> walked = findWalkedDigits(layout);
  Formula strips;
  plan.step = reach;
  if (walked) {
    plan.stretch = walked->high;
    if (plan.stretch)
      plan.stretches =
          define("stretches", ceilDiv(reach, atLeastOne(*plan.stretch)),
                 ElementType::I64);
    Formula length =
        define("strip_rows", ceilDiv(plan.stretch.value_or(layout.rows),
                                     atLeastOne(walked->low)));
    strips = countStrips(layout, schedule, define, length, walked->low,
                         layout.batches * plan.stretches * walked->low *
                             listWholeRows(layout).size());
    plan.step = strips * walked->low;
    plan.rowsApart = walked->low;
    plan.stripRows = ceilDiv(length, atLeastOne(strips));
  }
  plan.step = define("strip_step", plan.step, ElementType::I64);

  Formula used = 0;
  if (schedule.rowTotals > 0)
    used = roundUp(layout.batches * layout.rows * schedule.rowTotals,
                   alignedFloats);
  for (Partials &own : plan.partials) {
    own.axes = listAxes(own.mapIn(layout), layout, schedule, walked, strips);
    // The strips' number is the outermost digit, unless there are stretches.
    if (walked && !walked->high)
      own.rows = plan.step;
    else if (walked &&
             divides(own.mapIn(layout).cutRows().back().low, *walked->high))
      own.rows = roundUp(layout.rows, *walked->high);
    place(own, layout, schedule, define, used);
  }
  plan.workspaceBytes = define("workspace_bytes", used * sizeof(float));
  return plan;
}
