// A span that does not fit the registers is loaded again for each phase, a
// round of pieces at a time. Each such pass computes only what it needs, and
// runs against the direction of the one before, whose last rounds are in cache.

#include "lowering/simt/Reducer.h"
#include "lowering/simt/Round.h"
#include "lowering/simt/RunningSum.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// The last round ends with the last trip, so in a whole row only a round's
/// last piece can be cut short. The first round may start before the first
/// trip.
static SmallVector<Piece> makePieces(const Thread &thread, const Team &team,
                                     Int trips, Int roundsAfter) {
  unsigned held = thread.schedule.vectorsPerThread;
  SmallVector<Piece> pieces;
  for (unsigned index : llvm::seq(held)) {
    Int trip = trips - roundsAfter * held - (held - index);
    Piece &piece =
        pieces.emplace_back(makePiece(thread, team, trip.extendSigned(64)));
    if (index + 1 == held)
      break;
    Int hasBegun = (trip + 1).isPositive();
    bool isWholeRow = thread.teams.takesWholeRows();
    // Where threads share runs of vectors, any piece may lie past the end.
    piece.isPresent = isWholeRow && Value(team.spacing) == Value(team.size)
                          ? hasBegun
                          : piece.isPresent & hasBegun;
    if (isWholeRow)
      piece.isWhole = piece.count = {};
  }
  return pieces;
}

namespace {
class Passes {
public:
  Passes(Span &span, Int trips)
      : span(span), thread(span.thread), emit(thread.emit), trips(trips),
        rounds(trips.divideUp(thread.schedule.vectorsPerThread)) {}

  void reduce(ArrayRef<lw::ReduceOp> leaders, ArrayRef<lw::ReduceOp> followers);
  void store();

private:
  Values loop(ValueRange start,
              function_ref<Values(ArrayRef<Piece>, ValueRange)> body);
  OpList findNeeded(ArrayRef<Operation *> roots) const {
    return thread.phases.findNeeded(roots, [](Operation *) { return false; });
  }
  size_t findLeader(lw::ReduceOp follower,
                    ArrayRef<lw::ReduceOp> leaders) const;

  Span &span;
  const Thread &thread;
  ThreadBuilder &emit;
  Int trips, rounds;
  bool goesBackwards = false;
};
} // namespace

Values Passes::loop(ValueRange start,
                    function_ref<Values(ArrayRef<Piece>, ValueRange)> body) {
  Values last = emit.loop(rounds, start, [&](Int round, ValueRange before) {
    return body(makePieces(thread, span.team, trips,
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
void Passes::reduce(ArrayRef<lw::ReduceOp> leaders,
                    ArrayRef<lw::ReduceOp> followers) {
  SmallVector<Reducer> reducers;
  Values start;
  for (lw::ReduceOp op : leaders)
    for (size_t head = 0; head < span.team.heads.size(); ++head) {
      const Reducer &reducer = reducers.emplace_back(emit, op);
      start.push_back(reducer.toCarried(reducer.identity()));
    }
  struct Follower {
    std::unique_ptr<RunningSum> sum;
    size_t leader, firstCarried, countCarried;
  };
  Int isOnlyRound = (rounds - 1).isZero();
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

  Values last = loop(start, [&](ArrayRef<Piece> pieces, ValueRange before) {
    Round round(span, pieces, findNeeded(sources), /*isOnlyVisit=*/false);
    Values partials = round.reduce(leaders), after = before;
    for (auto [reducer, total, partial] : llvm::zip(reducers, after, partials))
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
      Reducer reducer(emit, op);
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

/// What the whole span shares is stored once, with no pass over its columns.
void Passes::store() {
  lw::KernelOp kernel = thread.kernel;
  OpList shared, varying;
  for (lw::StoreOp op : kernel.getOps<lw::StoreOp>()) {
    const IndexMap &map = thread.layout.firstOf(op.getViewName());
    bool isShared = !map.isSummed && map.sharingColumns() == span.team.columns;
    (isShared ? shared : varying).push_back(op);
  }
  if (!shared.empty())
    Round(span, makePiece(thread, span.team, emit.constant(64, 0)),
          findNeeded(shared), /*isOnlyVisit=*/false)
        .store(shared);
  if (varying.empty())
    return;
  PartialSums partialSums(thread, span.team);
  loop({}, [&](ArrayRef<Piece> pieces, ValueRange) {
    Round round(span, pieces, findNeeded(varying), /*isOnlyVisit=*/false);
    partialSums.write(pieces, round.store(varying, partialSums.read(pieces)));
    return Values();
  });
}

void simt::runInPasses(Span &span, Int trips) {
  Passes passes(span, trips);
  // The CPU finds a row in its cache again, and has no cheap exponential.
  bool mayRun =
      span.thread.teams.takesWholeRows() && !span.thread.schedule.isSerial();
  for (ArrayRef<Reductions> phases = span.thread.phases.phases;
       !phases.empty();) {
    ArrayRef<lw::ReduceOp> leaders = phases.consume_front(), followers;
    if (mayRun && !phases.empty() &&
        llvm::all_of(phases.front(),
                     [](lw::ReduceOp op) { return op.getRunning(); }))
      followers = phases.consume_front();
    passes.reduce(leaders, followers);
  }
  passes.store();
}

void simt::clearPartialSums(const Thread &thread, const Team &team, Int trips) {
  PartialSums partialSums(thread, team);
  thread.emit.loop(trips, [&](Int trip) {
    partialSums.write(makePiece(thread, team, trip.resize(64)),
                      partialSums.zeros(1));
  });
}
