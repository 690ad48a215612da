// A team whose threads exchange values runs or stops as a whole.

#include "lowering/simt/Team.h"

#include "lowering/simt/Addresses.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using TeamBody = function_ref<void(const Team &)>;

static void findSpan(const Thread &thread, Team team, TeamBody body) {
  const Teams &teams = thread.teams;
  team.lane = team.thread.lane % team.threads;
  team.span = {team.thread.block / team.threads,
               team.thread.lane / team.threads};
  team.columns = teams.spanColumns;
  if (teams.alignedTensor && !team.isRegular)
    team.lag =
        measureLag(thread, team, thread.layout.tensors[*teams.alignedTensor]);
  if (team.threadsLog2 && team.threads > 1)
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
  team.lane = index % team.threads;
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

void simt::findTeam(const Thread &thread, const Place &place, TeamBody body) {
  ThreadBuilder &emit = thread.emit;
  Team team = {place};
  if (thread.teams.takesWholeRows()) {
    team.lane = place.thread.lane;
    team.threads = std::max(thread.schedule.blockThreads, 1u);
    team.threadsLog2 = place.widthLog2;
    team.span = {emit.constant(64, 0), emit.constant(32, 0)};
    return body(team);
  }
  team.threads = thread.teams.threads;
  if (thread.schedule.exchanges())
    team.threadsLog2 = emit.constant(32, llvm::Log2_32(team.threads));
  if (thread.teams.sections.empty())
    return findSpan(thread, team, body);
  for (const Section &section : thread.teams.sections)
    findHeads(thread, team, section, body);
}

/// Bounds a count of columns, so that it can be an i32.
static constexpr int64_t manyColumns = 1 << 30;

Piece simt::makePiece(const Thread &thread, const Team &team, Int trip) {
  ThreadBuilder &emit = thread.emit;
  unsigned length = thread.schedule.vectorColumns;
  std::optional<int64_t> knownTrip = getConstantIntValue(Value(trip));
  Int passed = (team.threadsLog2 ? trip << team.threadsLog2.resize(64)
                                 : trip * team.threads) *
               length;
  Int own = team.lane * length;
  Piece piece = {.passed = passed, .leads = trip.isZero()};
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

  Int spanStart = team.span.lane * team.columns;
  piece.start = {team.span.block * team.columns, spanStart + own};
  Int skipped;
  if (team.lag) {
    // The lane part cannot be negative, so the block part goes back further.
    Int isFirst = piece.start.block.isZero() & piece.start.lane.isZero();
    piece.start = {piece.start.block - length,
                   piece.start.lane + length - team.lag};
    if (knownTrip == 0) {
      skipped = isFirst.select(team.lag, own.like(0));
      piece.start.lane = piece.start.lane + skipped;
    }
  }
  piece.column = {piece.start.block + passed, piece.start.lane};

  // The columns that exist are those whose lane part is below `limit`.
  auto countFrom = [&](Int first) {
    return (thread.width - first).signedMin(manyColumns).resize(32);
  };
  Int limit = knownTrip ? countFrom(piece.start.block) - passed.resize(32)
                        : countFrom(piece.column.block);
  if (team.columns % (int64_t{team.threads} * length) != 0)
    limit = limit.signedMin(spanStart + team.columns - passed.resize(32));
  limit = team.hasRow.select(limit, limit.like(0));
  piece.isPresent = team.hasFirstPiece && knownTrip == 0
                        ? emit.boolean(true)
                        : piece.start.lane.isSignedBelow(limit);
  if ((thread.schedule.hasTail || team.lag) && !team.isRegular)
    piece.count = limit - piece.start.lane;
  if (skipped)
    piece.count = piece.count.signedMin(own.like(length) - skipped);
  return piece;
}

Int simt::isUncut(Int count, unsigned columns) {
  assert(columns > 1 && "a single column cannot be cut short");
  return count.like(columns - 2).isBelow(count - 1);
}
