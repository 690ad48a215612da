// A team whose threads exchange values runs or stops as a whole.

#include "lowering/simt/Team.h"

#include "lowering/simt/Addresses.h"
#include "runtime/LaunchShape.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using TeamBody = function_ref<void(const Team &)>;

static void findSpan(const Thread &thread, Team team, TeamBody body) {
  const Teams &teams = thread.teams;
  team.lane = team.firstVector = team.thread.lane % team.threads;
  team.span = {team.thread.block / team.threads,
               team.thread.lane / team.threads};
  team.columns = teams.spanColumns;
  // A row of a packed block takes its vectors in turn, as a team would. So even
  // a narrow row gives each thread all of its vectors.
  if (thread.schedule.packsRows && team.threads == 1 &&
      thread.schedule.vectorsPerThread > 1) {
    team.firstVector = std::exchange(team.span.lane, team.lane);
    team.spacing = thread.getDerived(blockWidthArgument);
  }
  if (teams.alignedTensor && !team.isRegular)
    team.lag =
        measureLag(thread, team, thread.layout.tensors[*teams.alignedTensor]);
  if (team.size && team.threads > 1)
    return thread.emit.when(
        team.span.isBelow(thread.width.divideUp(team.columns)),
        [&] { body(team); });
  thread.emit.when(
      makePiece(thread, team, thread.emit.constant(64, 0)).isPresent, [&] {
        team.hasFirstPiece = true;
        body(team);
      });
}

static void findHeads(const Thread &thread, Team team, const Section &section,
                      TeamBody body) {
  const std::vector<HeadSet> &sets = thread.layout.heads;
  Int index = team.thread.whole().resize(32) - thread.get(section.start, 32);
  // A thread before the section's start wraps around, to far past its end.
  Int number = index / team.threads;
  team.lane = team.firstVector = index % team.threads;
  team.groups = llvm::to_vector<2>(section.groups);
  team.columns = sets[section.groups.front()].columns;
  Formula teams;
  for (const Formula &count : section.teams)
    teams = teams + count;
  thread.emit.when(number.isBelow(thread.get(teams, 32)), [&] {
    Int count = thread.get(sets[section.groups.front()].count, 32);
    if (section.groups.size() > 1) {
      Int first = thread.get(section.teams.front(), 32);
      team.inFirstGroup = number.isBelow(first);
      count = team.inFirstGroup.select(
          count, thread.get(sets[section.groups.back()].count, 32));
      number = team.inFirstGroup.select(number, number - first);
    }
    // A thread that runs out of heads takes the last one again.
    team.heads = {number * thread.schedule.headsPerThread};
    for (unsigned step = 1; step < thread.schedule.headsPerThread; ++step)
      team.heads.push_back((team.heads.front() + step).min(count - 1));
    body(team);
  });
}

/// The threads take the row's vectors in turn, so each access of a wave is one
/// run of memory. Shorter runs would be cheaper to address, but an H200 loses a
/// tenth of its speed where they straddle cache lines.
static void findRow(const Thread &thread, Team team, TeamBody body) {
  const Schedule &schedule = thread.schedule;
  ThreadBuilder &emit = thread.emit;
  size_t group = team.groups.front();
  team.width = thread.get(listWholeRows(thread.layout)[group]);
  team.lane = team.firstVector = team.thread.lane;
  team.threads = team.isNarrow ? countLeastRowThreads(schedule)
                               : std::max(schedule.blockThreads, 1u);
  team.span = {emit.constant(64, 0), emit.constant(32, 0)};
  std::optional<uint64_t> size = schedule.isSerial() || team.isLong
                                     ? team.threads
                                     : thread.teams.rowThreads.constant();
  team.size = team.spacing =
      size ? emit.constant(32, *size) : thread.getDerived(rowThreadsArgument);
  team.trips = schedule.isSerial()
                   ? team.width.divideUp(schedule.vectorColumns)
                   : thread.getDerived(rowTripsArguments[group]);
  if (std::optional<int64_t> width = getConstantIntValue(Value(team.width)))
    team.trips = team.trips.like(
        llvm::divideCeil(*width, *size * schedule.vectorColumns));
  // A smaller team has only one vector for each thread, so any spacing will do.
  if (team.isNarrow)
    team.spacing = emit.constant(32, team.threads);
  body(team);
}

/// Each group has a block of its own, so a team meets the same barriers.
static void findJoinedHeads(const Thread &thread, Team team, TeamBody body) {
  team.heads = {thread.emit.constant(32, 0)};
  for (auto [group, set] : llvm::enumerate(thread.layout.heads)) {
    team.groups = {group};
    team.columns = set.columns;
    Int isOwn = team.thread.block.isZero() ^ (group > 0);
    thread.emit.when(isOwn & thread.get(set.count).isNonZero(),
                     [&] { findRow(thread, team, body); });
  }
}

Int simt::hasWholeVectors(const Thread &thread) {
  return thread.schedule.hasTail
             ? (thread.width % thread.schedule.vectorColumns).isZero()
             : thread.emit.boolean(true);
}

Int simt::fitsRegisters(const Thread &thread) {
  const Schedule &schedule = thread.schedule;
  uint64_t held = std::max(schedule.blockThreads, 1u) *
                  schedule.vectorsPerThread * schedule.vectorColumns;
  return thread.teams.takesWholeRows()
             ? thread.get(measureWidestRow(thread.layout)).isBelow(held + 1)
             : thread.emit.boolean(true);
}

Int simt::hasNarrowRows(const Thread &thread) {
  const Schedule &schedule = thread.schedule;
  if (!thread.teams.takesWholeRows() || schedule.teamThreads > 1 ||
      schedule.vectorsPerThread <= narrowRowVectors)
    return thread.emit.boolean(false);
  unsigned most = countLeastRowThreads(schedule) * narrowRowVectors *
                  schedule.vectorColumns;
  return thread.get(measureWidestRow(thread.layout)).isBelow(most + 1);
}

void simt::findTeam(const Thread &thread, const Place &place, TeamBody body) {
  ThreadBuilder &emit = thread.emit;
  Team team = {place};
  if (thread.layout.joinsHeads)
    return findJoinedHeads(thread, team, body);
  if (thread.teams.takesWholeRows())
    return findRow(thread, team, body);
  team.threads = thread.teams.threads;
  team.spacing = emit.constant(32, team.threads);
  if (thread.schedule.exchanges())
    team.size = team.spacing;
  if (thread.teams.sections.empty())
    return findSpan(thread, team, body);
  for (const Section &section : thread.teams.sections)
    findHeads(thread, team, section, body);
}

Int simt::isCovered(const Thread &thread, const Team &team, const Piece &piece,
                    const IndexMap &map) {
  int64_t columns = map.channels.countColumns(thread.signature.options.width);
  if (!team.hasHeads() || !map.has(Source::Channel) || columns == team.columns)
    return piece.isPresent;
  if (piece.head)
    return piece.isPresent & piece.column.lane.isBelow(columns);
  return piece.end <= columns ? thread.emit.boolean(true)
                              : piece.column.lane.isBelow(columns);
}

Value simt::listColumns(const Thread &thread, const Piece &piece) {
  return thread.emit.countUp(thread.schedule.vectorColumns) +
         (piece.column.block.resize(32) + piece.column.lane);
}

/// An i64 as an i32 that stays far from overflow. A GPU's scalar unit cannot
/// order 64-bit numbers, so this looks at the upper bits alone.
static Int saturate(Int count) {
  constexpr int bits = 29;
  Int upper = count.apply<arith::ShRSIOp>(bits).resize(32);
  return (upper + 1).isBelow(2).select(
      count.resize(32), upper.isPositive().select(upper.like(1 << bits),
                                                  upper.like(-(1 << bits))));
}

Piece simt::makePiece(const Thread &thread, const Team &team, Int trip) {
  ThreadBuilder &emit = thread.emit;
  unsigned length = thread.schedule.vectorColumns;
  std::optional<int64_t> knownTrip = getConstantIntValue(Value(trip));
  Int passed = trip * (team.spacing * length).resize(64);
  Int own = team.firstVector * length;
  Piece piece = {.passed = passed, .leads = trip.isZero()};
  if (thread.layout.joinsHeads) {
    Int column = own + passed.resize(32);
    piece.head = column / team.columns;
    piece.passed = trip.like(0);
    piece.start = piece.column = {trip.like(0), column % team.columns};
    piece.isPresent = column.isBelow(team.width.resize(32));
    return piece;
  }
  if (team.hasHeads()) {
    piece.start = {trip.like(0), own};
    piece.column = {trip.like(0), own + passed.resize(32)};
    if (knownTrip)
      piece.end = (*knownTrip + 1) * team.threads * length;
    piece.isPresent = piece.end <= team.columns
                          ? emit.boolean(true)
                          : piece.column.lane.isBelow(team.columns);
    return piece;
  }

  // The thread's first vector, counted from the first of its block.
  Int vector = team.span.lane * (team.columns / length) + team.firstVector;
  piece.start = {team.span.block * team.columns, vector * length};
  Int isFirst = piece.start.block.isZero() & vector.isZero() & trip.isZero();
  if (team.lag) {
    // The lane part cannot be negative, so the block part goes back further.
    piece.start = {piece.start.block - length,
                   piece.start.lane + length - team.lag};
    if (knownTrip.value_or(0) == 0)
      piece.start.lane = isFirst.select(own.like(length), piece.start.lane);
  }
  piece.column = {piece.start.block + passed, piece.start.lane};

  if (team.isRegular && !team.isLong && thread.teams.takesWholeRows() &&
      !thread.schedule.isSerial()) {
    piece.isPresent =
        (own + passed.resize(32)).isBelow(thread.width.resize(32));
    return piece;
  }

  // A CPU's loops stop at the last vector that has a column.
  if (thread.schedule.isSerial() && thread.schedule.vectorsPerThread == 1 &&
      team.threads == 1 && team.columns <= length) {
    Int left = thread.width - piece.column.whole();
    piece.isPresent = emit.boolean(true);
    if (thread.schedule.hasTail && !team.isRegular) {
      piece.isWhole = left.like(length - 1).isBelow(left);
      piece.count = left.min(length).resize(32);
    }
    return piece;
  }

  // The columns that exist are those whose lane part is below `limit`.
  Int limit =
      knownTrip ? saturate(thread.width - piece.start.block) - passed.resize(32)
                : saturate(thread.width - piece.column.block);
  auto has = [&](unsigned columns) {
    if (team.lag)
      return piece.start.lane.isSignedBelow(limit - (columns - 1));
    // NVIDIA orders 64-bit numbers faster than it narrows one, unless a long
    // row's pieces share the narrowing.
    if (team.isRegular && thread.schedule.testsAlignment &&
        !thread.teams.takesWholeRows())
      return Index{team.span.block * (team.columns / length),
                   vector + passed.resize(32) / length}
          .isBelow(thread.width / length);
    return vector.isSignedBelow(
        (limit + (length - columns))
            .apply<arith::ShRSIOp>(llvm::Log2_32(length)));
  };
  piece.isPresent =
      team.hasFirstPiece && knownTrip == 0 ? emit.boolean(true) : has(1);
  if (team.columns % (int64_t{team.threads} * length) != 0)
    piece.isPresent =
        piece.isPresent &
        own.isSignedBelow(own.like(team.columns) - passed.resize(32));
  if (team.isRegular || (!thread.schedule.hasTail && !team.lag))
    return piece;
  piece.isWhole = has(length);
  piece.count = limit - piece.start.lane;
  if (team.lag && knownTrip.value_or(0) == 0) {
    Int skipped = isFirst.select(team.lag, own.like(0));
    piece.isWhole = piece.isWhole & skipped.isZero();
    piece.count = piece.count.signedMin(own.like(length) - skipped);
  }
  return piece;
}
