// A span that does not fit the registers is loaded again for each phase, a
// round of pieces at a time. Each such pass computes only what it needs, and
// runs against the direction of the one before, whose last rounds are in cache.

#include "lowering/simt/Reducer.h"
#include "lowering/simt/Round.h"
#include "lowering/simt/RunningSum.h"
#include "lowering/simt/Stash.h"
#include "runtime/LaunchShape.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// The last round ends with the last trip, so in a whole row only a round's
/// last piece can be cut short. The first round may start before the first
/// trip.
static SmallVector<Piece> makePieces(const Thread &thread, const Team &team,
                                     Int trips, unsigned held,
                                     Int roundsAfter) {
  SmallVector<Piece> pieces;
  for (unsigned index : llvm::seq(held)) {
    Int trip = trips - roundsAfter * held - (held - index);
    if (getConstantIntValue(Value(trip)).value_or(0) < 0)
      continue;
    Piece &piece =
        pieces.emplace_back(makePiece(thread, team, trip.extendSigned(64)));
    if (index + 1 == held)
      break;
    Int hasBegun = (trip + 1).isPositive();
    bool isWhole = thread.teams.takesWholeRows() && !team.lag;
    piece.isPresent = isWhole ? hasBegun : piece.isPresent & hasBegun;
    if (isWhole)
      piece.isWhole = piece.count = {};
  }
  return pieces;
}

namespace {
class Passes {
public:
  Passes(const Thread &thread, const Team &team, Int trips);

  /// Gives the span all its totals, and stores what its columns share.
  void reduce(Span &span);
  /// Stores the rest. Partial sums are added to those in the workspace.
  void store(const Span &reduced);
  /// Does both for a whole strip. Each row's totals wait in the workspace, so
  /// that a round can walk down the strip with its partial sums in registers.
  void walk();

private:
  Team shiftVectors() const;
  unsigned countStoredAtOnce(const Team &own) const;
  Values loop(const Team &own, unsigned held, ValueRange start,
              function_ref<Values(ArrayRef<Piece>, ValueRange)> body);
  OpList findNeeded(ArrayRef<Operation *> roots) const {
    return thread.phases.findNeeded(roots, [](Operation *) { return false; });
  }
  size_t findLeader(lw::ReduceOp follower,
                    ArrayRef<lw::ReduceOp> leaders) const;
  void reduce(Span &span, ArrayRef<lw::ReduceOp> leaders,
              ArrayRef<lw::ReduceOp> followers);

  const Thread &thread;
  const Team &team;
  ThreadBuilder &emit;
  Int trips;
  Stash stash;
  /// The stores of what the whole span shares, and the others.
  OpList shared, varying;
  /// What the CPU prefetches in the last pass that reduces. The pass that
  /// stores takes the rest, so that memory is busy during both.
  Streams early;
  bool goesBackwards = false;
};
} // namespace

Passes::Passes(const Thread &thread, const Team &team, Int trips)
    : thread(thread), team(team), emit(thread.emit), trips(trips),
      stash(thread, team) {
  lw::KernelOp kernel = thread.kernel;
  for (lw::StoreOp op : kernel.getOps<lw::StoreOp>()) {
    const IndexMap &map = thread.layout.firstOf(op.getViewName());
    bool isShared = !map.isSummed && !map.has(Source::Channel) &&
                    map.sharingColumns() == team.columns;
    (isShared ? shared : varying).push_back(op);
  }
  // A pass that computes costly values has time for all of the traffic.
  early = {.reads = varying.empty() || !thread.phases.kept.empty(),
           .writes = !thread.phases.phases.empty()};
}

/// The team for the pass that stores, whose vectors start where the results are
/// aligned. No sum along the row depends on that pass's order.
Team Passes::shiftVectors() const {
  Team shifted = team;
  if (thread.teams.alignedTensor && !team.isRegular)
    shifted.lag = measureLag(
        thread, team, thread.layout.tensors[*thread.teams.alignedTensor]);
  return shifted;
}

/// A round that stores holds the most values, so it may take fewer pieces than
/// one that reduces.
unsigned Passes::countStoredAtOnce(const Team &own) const {
  size_t vectors = llvm::count_if(findNeeded(varying), [&](Operation *op) {
    return isa<lw::LoadOp>(op) && thread.phases.varies(op);
  });
  unsigned held = thread.schedule.vectorsPerThread;
  return vectors <= 2 && !thread.sums && !own.lag ? held : std::min(held, 2u);
}

Values Passes::loop(const Team &own, unsigned held, ValueRange start,
                    function_ref<Values(ArrayRef<Piece>, ValueRange)> body) {
  Int trips = own.lag ? thread.getDerived(shiftedTripsArgument) : this->trips;
  Int rounds = trips.divideUp(held);
  Values last = emit.loop(rounds, start, [&](Int round, ValueRange before) {
    return body(makePieces(thread, own, trips, held,
                           goesBackwards ? round : rounds - round - 1),
                before);
  });
  // The CPU's own prefetcher does best with rising addresses.
  goesBackwards = !goesBackwards && !thread.schedule.isSerial();
  return last;
}

size_t Passes::findLeader(lw::ReduceOp follower,
                          ArrayRef<lw::ReduceOp> leaders) const {
  OpList needed = findNeeded(findSources(follower));
  return llvm::find_if(
             leaders,
             [&](lw::ReduceOp op) { return llvm::is_contained(needed, op); }) -
         leaders.begin();
}

/// A round's pieces are combined as they would be in registers, so that a row's
/// bits do not depend on which code its alignment picks.
void Passes::reduce(Span &span, ArrayRef<lw::ReduceOp> leaders,
                    ArrayRef<lw::ReduceOp> followers) {
  SmallVector<Reducer> reducers;
  Values start;
  for (lw::ReduceOp op : leaders)
    for (size_t head = 0; head < span.team.heads.size(); ++head) {
      const Reducer &reducer = reducers.emplace_back(thread, op);
      start.push_back(reducer.toCarried(reducer.identity()));
    }
  struct Follower {
    std::unique_ptr<RunningSum> sum;
    size_t leader, firstCarried, countCarried;
  };
  unsigned held = thread.schedule.vectorsPerThread;
  Int isOnlyRound = team.isLong ? emit.boolean(false) : trips.isBelow(held + 1);
  SmallVector<Follower, 2> running;
  for (lw::ReduceOp op : followers) {
    size_t leader = findLeader(op, leaders);
    auto sum = RunningSum::create(thread, leaders[leader], isOnlyRound);
    Values own = sum->start();
    running.push_back({std::move(sum), leader, start.size(), own.size()});
    start.append(own);
  }
  OpList sources = findSources(leaders);
  sources.append(findSources(followers));
  OpList needed = findNeeded(sources);

  Values last =
      loop(team, held, start, [&](ArrayRef<Piece> pieces, ValueRange before) {
        Round round(span, pieces, needed, /*isOnlyVisit=*/false);
        if (leaders.data() == thread.phases.phases.back().data())
          round.prefetchOnward(early);
        stash.restore(round, pieces.front(), needed);
        Values partials = round.reduce(leaders), after = before;
        stash.save(round, pieces.front());
        for (auto [reducer, total, partial] :
             llvm::zip(reducers, after, partials))
          total = reducer.combine(total, reducer.toCarried(partial));
        if (followers.empty())
          return after;
        Values seen = emit.choose(
            isOnlyRound, [&] { return span.overTeam(leaders, partials); },
            [&] { return partials; });
        for (const auto &[sum, leader, first, count] : running) {
          Values own = before.slice(first, count);
          span.totals.front()[leaders[leader]->getResult(0)] =
              emit.assemble(sum->enter(own, seen[leader], pieces));
          llvm::copy(own, after.begin() + first);
        }
        for (auto [follower, op, partial] :
             llvm::zip_equal(running, followers, round.reduce(followers))) {
          Reducer reducer(thread, op);
          Value &total = after[follower.firstCarried];
          total = reducer.combine(total, reducer.toCarried(partial));
        }
        return after;
      });

  Values partials;
  for (auto [reducer, total] : llvm::zip(reducers, last))
    partials.push_back(reducer.fromCarried(total));
  span.settle(leaders, partials);
  partials.clear();
  for (const auto &[sum, leader, first, count] : running)
    partials.push_back(sum->finish(
        ArrayRef(last).slice(first, count),
        emit.extract(span.totals.front().at(leaders[leader]->getResult(0)),
                     0)));
  if (!followers.empty())
    span.settle(followers, partials);
}

void Passes::reduce(Span &span) {
  // A row that needs only one round is short enough to ask for a later one.
  if (thread.schedule.prefetches && !team.isLong)
    emit.when(trips.isBelow(thread.schedule.vectorsPerThread + 1), [&] {
      lw::KernelOp kernel = thread.kernel;
      Accesses(thread, span.team, span.addresses,
               makePieces(thread, span.team, trips,
                          thread.schedule.vectorsPerThread, trips.like(0)))
          .prefetch(llvm::to_vector(kernel.getOps<lw::LoadOp>()));
    });
  // The CPU finds a row in its cache again, and has no cheap exponential.
  bool mayRun = thread.teams.takesWholeRows() && !team.hasHeads() &&
                !thread.schedule.isSerial();
  for (ArrayRef<Reductions> phases = thread.phases.phases; !phases.empty();) {
    ArrayRef<lw::ReduceOp> leaders = phases.consume_front(), followers;
    if (mayRun && !phases.empty() &&
        llvm::all_of(phases.front(),
                     [](lw::ReduceOp op) { return op.getRunning(); }))
      followers = phases.consume_front();
    reduce(span, leaders, followers);
  }
  if (!shared.empty())
    Round(span, makePiece(thread, team, emit.constant(64, 0)),
          findNeeded(shared), /*isOnlyVisit=*/false)
        .store(shared);
}

void Passes::store(const Span &reduced) {
  if (varying.empty())
    return;
  // In a strip, this is one of its rows.
  Team shifted = thread.sums ? reduced.team : shiftVectors();
  Span span(thread, shifted);
  span.totals = reduced.totals;
  PartialSums partialSums(thread, shifted);
  OpList needed = findNeeded(varying);
  loop(shifted, countStoredAtOnce(shifted), {},
       [&](ArrayRef<Piece> pieces, ValueRange) {
         Round round(span, pieces, needed, /*isOnlyVisit=*/false);
         round.prefetchOnward({!early.reads, !early.writes});
         stash.restore(round, pieces.front(), needed);
         partialSums.write(pieces,
                           round.store(varying, partialSums.read(pieces)));
         return Values();
       });
}

void Passes::walk() {
  Reductions all;
  for (const Reductions &phase : thread.phases.phases)
    all.append(phase);
  size_t first = team.groups.front() * all.size();
  assert(first + all.size() <= thread.schedule.rowTotals &&
         "the plan has room for all");
  auto locate = [&](const Team &onRow, size_t index) {
    Int row = onRow.batch * thread.rows + onRow.row.whole();
    return emit.advance(thread.parameters[thread.layout.workspace.index()],
                        (row * thread.schedule.rowTotals + (first + index)) *
                            sizeof(float));
  };
  // Every thread writes the totals that it will read, so none has to wait.
  walkStrip(thread, team, {}, [&](const Team &onRow, ValueRange) {
    Span span(thread, onRow);
    reduce(span);
    for (auto [index, op] : llvm::enumerate(all))
      storeFloats(emit, span.totals.front().at(op), locate(onRow, index),
                  onRow.hasRow);
    return Values();
  });
  Team shifted = shiftVectors();
  PartialSums partialSums(thread, shifted);
  loop(shifted, countStoredAtOnce(shifted), {},
       [&](ArrayRef<Piece> pieces, ValueRange) {
         auto addRow = [&](const Team &onRow, ValueRange sums) {
           Span span(thread, onRow);
           for (auto [index, op] : llvm::enumerate(all))
             span.totals.front()[op] =
                 loadFloats(emit, locate(onRow, index), onRow.hasRow, 1);
           Round round(span, pieces, findNeeded(varying), /*isOnlyVisit=*/true);
           round.prefetch();
           return round.store(varying, sums);
         };
         partialSums.write(pieces,
                           walkStrip(thread, shifted,
                                     partialSums.zeros(pieces.size()), addRow));
         return Values();
       });
}

void simt::emitLongSpan(const Thread &thread, const Team &team, Int trips) {
  Passes passes(thread, team, trips);
  auto runRow = [&](const Team &onRow, ValueRange) {
    Span span(thread, onRow);
    passes.reduce(span);
    passes.store(span);
    return Values();
  };
  if (!thread.sums || team.strip.task == Strip::AddRow) {
    runRow(team, {});
    return;
  }
  if (team.strip.task == Strip::Walk && thread.teams.takesWholeRows())
    return passes.walk();
  PartialSums partialSums(thread, team);
  thread.emit.loop(trips, [&](Int trip) {
    partialSums.write(makePiece(thread, team, trip.resize(64)),
                      partialSums.zeros(1));
  });
  if (team.strip.task == Strip::Walk)
    walkStrip(thread, team, {}, runRow);
}
