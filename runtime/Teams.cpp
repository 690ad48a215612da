#include "runtime/Teams.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

unsigned simt::accessBytes(const IndexMap &map, unsigned vectorColumns) {
  int64_t elements = vectorColumns * map.channels.columnStep();
  if (int64_t neighbours = map.neighbouringChannels())
    elements = std::min(elements, neighbours);
  return std::clamp<int64_t>(
      elements * byteSize(map.type) / packingOf(map.type), 1, vectorBytes);
}

static bool areGroupsAlike(const Layout &layout) {
  return std::ranges::all_of(layout.tensors, [&](const IndexMap &map) {
    const IndexMap *other =
        layout.find(map.viewName, 1 - map.group.value_or(0));
    return other && other->channels.whole == map.channels.whole &&
           (!map.channels.whole ||
            (other->channels.total == map.channels.total &&
             other->channels.first == map.channels.first));
  });
}

static void divideHeads(Teams &teams, const Layout &layout,
                        const Schedule &schedule) {
  bool sharesCode = layout.heads.size() > 1 && areGroupsAlike(layout);
  unsigned wave = schedule.isSerial() ? 1 : waveThreads;
  for (size_t group = 0; group < layout.heads.size(); ++group) {
    if (group == 0 || !sharesCode) {
      teams.rowThreads = ceilDiv(teams.rowThreads, wave) * wave;
      teams.sections.push_back({.start = teams.rowThreads});
    }
    Formula count = ceilDiv(layout.heads[group].count, schedule.headsPerThread);
    teams.sections.back().groups.push_back(group);
    teams.sections.back().teams.push_back(count);
    teams.rowThreads = teams.rowThreads + count * teams.threads;
  }
}

/// Draws and packed bytes need vectors that start at round columns, and so does
/// a sum that has a term for each vector.
static std::optional<size_t> chooseAlignedTensor(const Layout &layout,
                                                 const Schedule &schedule) {
  auto written = std::ranges::find_if(layout.tensors, [&](const IndexMap &map) {
    return map.isWritten() && !layout.isSum(map) && map.has(Source::Channel);
  });
  if (!schedule.testsAlignment || layout.drawOffset ||
      written == layout.tensors.end() || written->neighbouringChannels() != 0 ||
      (!layout.sums.empty() && !written->followsRows()) ||
      std::ranges::any_of(layout.tensors, [&](const IndexMap &map) {
        return packingOf(map.type) > 1 || map.lookup ||
               map.sharingColumns() > 1 ||
               (layout.isSum(map) && !map.has(Source::Channel));
      }))
    return std::nullopt;
  return written - layout.tensors.begin();
}

/// 1 if any of the tensor's rows starts within a vector, and else 0.
static Formula isMisaligned(const IndexMap &map, const Schedule &schedule) {
  uint64_t mask = accessBytes(map, schedule.vectorColumns) - 1;
  Formula excess = {BitAnd, {map.data, mask}};
  for (const Dimension &dimension : map.dimensions)
    if (dimension.stride.isVariable())
      excess = excess +
               Formula(BitAnd, {dimension.stride, mask / byteSize(map.type)});
  return {Min, {excess, 1}};
}

unsigned simt::countLeastRowThreads(const Schedule &schedule) {
  return std::max(cacheLineBytes / vectorBytes, schedule.teamThreads);
}

std::vector<Formula> simt::listWholeRows(const Layout &layout) {
  if (!layout.joinsHeads)
    return {layout.width};
  std::vector<Formula> widths;
  widths.reserve(layout.heads.size());
  for (const HeadSet &set : layout.heads)
    widths.push_back(set.count * set.columns);
  return widths;
}

Formula simt::measureWidestRow(const Layout &layout) {
  std::vector<Formula> widths = listWholeRows(layout);
  return widths.size() == 1 ? widths[0] : Formula(Max, {widths[0], widths[1]});
}

/// A team is a power of two up to a wave, and whole waves beyond. Only the
/// width decides its size, and with it the order of its sums.
static void takeWholeRows(Teams &teams, const Layout &layout,
                          const Schedule &schedule) {
  if (schedule.isSerial()) {
    teams.rowThreads = listWholeRows(layout).size();
    return;
  }
  Formula vectors = ceilDiv(measureWidestRow(layout), schedule.vectorColumns);
  Formula wanted = {Max,
                    {ceilDiv(vectors, schedule.vectorsPerThread),
                     {Min, {vectors, countLeastRowThreads(schedule)}}}};
  if (teams.threads > 1)
    wanted = {Max, {wanted, teams.threads}};
  teams.rowThreads = {Min,
                      {{Min,
                        {{ShiftLeft, {1, {CeilLog2, {wanted}}}},
                         ceilDiv(wanted, waveThreads) * waveThreads}},
                       schedule.blockThreads}};
}

Formula simt::countBlockThreads(const Teams &teams, const Schedule &schedule,
                                const Formula &rowThreads) {
  if (!teams.takesWholeRows())
    return schedule.blockThreads;
  Formula isNarrow = {AtMost, {rowThreads, waveThreads}};
  return {Max,
          {rowThreads,
           isNarrow * std::min(narrowRowsBlock, schedule.blockThreads)}};
}

Teams simt::formTeams(const Layout &layout, const Schedule &schedule,
                      const Formula &width) {
  unsigned columns = schedule.vectorColumns;
  Teams teams = {.threads = schedule.teamThreads,
                 .spanColumns = schedule.spanColumns};
  if (hasTeamsForHeads(layout)) {
    if (!schedule.exchanges())
      teams.threads = layout.heads.front().columns / columns;
    divideHeads(teams, layout, schedule);
  } else if (!schedule.exchanges()) {
    teams.threads = schedule.vectorSpacing;
    teams.spanColumns =
        int64_t{teams.threads} * schedule.vectorsPerThread * columns;
    teams.alignedTensor = chooseAlignedTensor(layout, schedule);
    Formula reach = width;
    if (teams.alignedTensor)
      reach = reach +
              (columns - 1) *
                  isMisaligned(layout.tensors[*teams.alignedTensor], schedule);
    teams.rowThreads = ceilDiv(reach, teams.spanColumns) * teams.threads;
    // A narrow row needs only the first threads of its team.
    if (teams.threads > 1)
      teams.rowThreads = {Min, {teams.rowThreads, ceilDiv(reach, columns)}};
  } else if (teams.spanColumns > 0) {
    teams.rowThreads = ceilDiv(width, teams.spanColumns) * teams.threads;
  } else {
    takeWholeRows(teams, layout, schedule);
    if (teams.threads == 1 && !layout.joinsHeads)
      teams.alignedTensor = chooseAlignedTensor(layout, schedule);
  }
  return teams;
}
