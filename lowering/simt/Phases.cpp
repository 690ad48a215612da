// Runs a body on a team's span. The body falls into phases at its reductions
// over the span; most bodies have none. A thread keeps its pieces in registers
// through all phases if they fit. Otherwise it loads them again in a loop.

#include "lowering/simt/Dialect.h"
#include "lowering/simt/Reducer.h"
#include "lowering/simt/Round.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// The reductions over the span, each in the first phase that has its operand.
/// A count needs no phase.
static SmallVector<SmallVector<lw::ReduceOp>> findPhases(const Span &span) {
  SmallVector<SmallVector<lw::ReduceOp>> phases;
  DenseMap<Operation *, size_t> phaseOf;
  lw::KernelOp kernel = span.thread.kernel;
  for (Operation &op : kernel.getOps()) {
    size_t phase = 0;
    for (Operation *source : definingOpsOf(&op))
      phase = std::max(phase, phaseOf.lookup(source));
    if (span.isReducedBy(&op) && !cast<lw::ReduceOp>(op).isCount()) {
      phases.resize(std::max(phases.size(), ++phase));
      phases[phase - 1].push_back(cast<lw::ReduceOp>(op));
    }
    phaseOf[&op] = phase;
  }
  return phases;
}

static void countColumns(Span &span) {
  const Team &team = span.team;
  ThreadBuilder &emit = span.thread.emit;
  Int count = span.thread.width;
  if (team.hasHeads())
    count = count.like(team.columns);
  else if (team.columns > 0)
    count =
        (count - team.span.whole() * team.columns).min(team.columns).resize(32);
  Value number = emit.assemble(
      emit.createOrFold<arith::UIToFPOp>(emit.getF32Type(), count));
  lw::KernelOp kernel = span.thread.kernel;
  for (lw::ReduceOp op : kernel.getOps<lw::ReduceOp>())
    if (span.isReducedBy(op) && op.isCount())
      for (auto &totals : span.totals)
        totals[op] = number;
}

/// `reduce` gives the thread's partial results of a phase.
static void runPhases(Span &span,
                      function_ref<Values(ArrayRef<lw::ReduceOp>)> reduce) {
  const Team &team = span.team;
  for (ArrayRef<lw::ReduceOp> phase : findPhases(span)) {
    for (auto [index, partial] : llvm::enumerate(reduce(phase))) {
      lw::ReduceOp op = phase[index / team.heads.size()];
      Reducer reducer(span.thread.emit, op);
      span.totals[index % team.heads.size()][op] = reducer.leave(
          reducer.overThreads(partial, team.threadsLog2, team.threads));
    }
  }
}

static void runInRegisters(Span span, int64_t trips,
                           ArrayRef<Operation *> stores) {
  auto each = llvm::map_to_vector(llvm::seq(trips), [&](int64_t trip) {
    return makePiece(span.thread, span.team,
                     span.thread.emit.constant(64, trip));
  });
  Round round(span, each, postOrder(stores));
  runPhases(span,
            [&](ArrayRef<lw::ReduceOp> phase) { return round.reduce(phase); });
  round.store(stores);
}

/// The last round ends with the last trip, so only a round's last piece can be
/// cut short. The first round may start before the first trip.
static SmallVector<Piece> makeRowPieces(const Span &span, Int trips,
                                        Int roundsLeft) {
  const Schedule &schedule = span.thread.schedule;
  SmallVector<Piece> pieces;
  for (unsigned index : llvm::seq(schedule.vectorsPerThread)) {
    Int trip = trips - roundsLeft * schedule.vectorsPerThread + index;
    Piece &piece =
        pieces.emplace_back(makePiece(span.thread, span.team, trip.resize(64)));
    piece.leads = (roundsLeft - 1).isZero();
    if (index + 1 < schedule.vectorsPerThread) {
      piece.isPresent = span.team.hasRow & (trip + 1).isPositive();
      piece.isWhole = piece.count = {};
      piece.leads = span.thread.emit.boolean(false);
    }
  }
  return pieces;
}

/// A block takes a row of any width with one copy of the body, in a loop. Each
/// phase has its turn at all rounds, and then the stores have theirs. If the
/// row fits one round, all share a single step.
static void runInRounds(Span span, Int trips, ArrayRef<Operation *> stores) {
  ThreadBuilder &emit = span.thread.emit;
  const Team &team = span.team;
  auto phases = findPhases(span);
  Int rounds = trips.divideUp(span.thread.schedule.vectorsPerThread);
  Int stepsApart = (rounds - 1).isZero().select(rounds.like(0), rounds);

  auto runStep = [&](Int step, ValueRange before) {
    auto isTurnOf = [&](size_t phase) {
      return (step - stepsApart * phase).isBelow(rounds);
    };
    // The step modulo the rounds, with no division.
    Int passed = step;
    for (size_t phase = 0; phase < phases.size(); ++phase)
      passed = passed.min(passed - rounds);
    Round round(span, makeRowPieces(span, trips, rounds - passed),
                postOrder(stores));
    Values totals;
    for (auto [index, phase] : llvm::enumerate(phases)) {
      for (auto [op, partial] : llvm::zip_equal(phase, round.reduce(phase))) {
        Reducer reducer(emit, op);
        Value total = before[totals.size()];
        Value added = reducer.combine(
            total, reducer.toCarried(reducer.overThreads(
                       partial, team.threadsLog2, team.threads)));
        totals.push_back(isTurnOf(index).select(added, total));
        span.totals.front()[op] =
            reducer.leave(reducer.fromCarried(totals.back()));
      }
    }
    emit.when(isTurnOf(phases.size()), [&] { round.store(stores); });
    // The next step writes the shared memory again.
    emit.when(stepsApart.isNonZero(), [&] { BarrierOp::create(emit); });
    return totals;
  };
  Values identities;
  for (ArrayRef<lw::ReduceOp> phase : phases)
    for (lw::ReduceOp op : phase) {
      Reducer reducer(emit, op);
      identities.push_back(reducer.toCarried(reducer.identity()));
    }
  emit.loop(rounds + stepsApart * phases.size(), identities, runStep);
}

/// Each phase has a loop of its own, which computes only what that phase needs.
static void runInLoops(Span span, Int trips, ArrayRef<Operation *> stores) {
  ThreadBuilder &emit = span.thread.emit;
  auto makeRound = [&](Int trip, ArrayRef<Operation *> roots) {
    return Round(span, makePiece(span.thread, span.team, trip),
                 span.findNeeded(roots));
  };
  runPhases(span, [&](ArrayRef<lw::ReduceOp> phase) {
    SmallVector<Reducer> reducers;
    for (lw::ReduceOp op : phase)
      for (size_t head = 0; head < span.team.heads.size(); ++head)
        reducers.emplace_back(emit, op);
    auto combineAll = [&](ValueRange before, Values partials) {
      for (auto [reducer, total, partial] :
           llvm::zip_equal(reducers, before, partials))
        partial = reducer.combine(total, partial);
      return partials;
    };
    auto toCarried = [&](Values partials) {
      for (auto [reducer, partial] : llvm::zip_equal(reducers, partials))
        partial = reducer.toCarried(partial);
      return partials;
    };
    // As many trips as registers would hold are combined as they would be
    // there, so that a row's bits do not depend on its alignment.
    Values none =
        llvm::map_to_vector(reducers, std::mem_fn(&Reducer::identity));
    unsigned held = span.thread.schedule.vectorsPerThread;
    Values totals = emit.loop(
        trips.divideUp(held), toCarried(none), [&](Int round, ValueRange sums) {
          Int first = round * held;
          Int count = held == 1 ? first.like(1) : (trips - first).min(held);
          return combineAll(
              sums,
              toCarried(emit.loop(count, none, [&](Int trip, ValueRange own) {
                return combineAll(
                    own, makeRound(first + trip, span.findSources(phase))
                             .reduce(phase));
              })));
        });
    for (auto [reducer, total] : llvm::zip_equal(reducers, totals))
      total = reducer.fromCarried(total);
    return totals;
  });
  emit.loop(trips, [&](Int trip) { makeRound(trip, stores).store(stores); });
}

void simt::emitSpan(const Thread &thread, const Team &team) {
  const Schedule &schedule = thread.schedule;
  lw::KernelOp kernel = thread.kernel;
  Span span = {thread, team, Addresses(thread, team)};
  span.totals.resize(team.heads.size());
  countColumns(span);
  auto stores = llvm::to_vector_of<Operation *>(kernel.getOps<lw::StoreOp>());

  // Every thread of a team makes as many trips, whether it has columns or not.
  if (!thread.teams.takesWholeRows()) {
    int64_t trips = llvm::divideCeilSigned(
        team.columns, int64_t{team.threads} * schedule.vectorColumns);
    if (trips <= schedule.vectorsPerThread)
      return runInRegisters(span, trips, stores);
    return runInLoops(span, thread.emit.constant(64, trips), stores);
  }
  if (team.isRegular)
    return runInRegisters(span, schedule.vectorsPerThread, stores);
  Int vectors = thread.width.divideUp(schedule.vectorColumns);
  Int trips = ((vectors - 1) >> team.threadsLog2.resize(64)) + 1;
  if (schedule.isSerial() || !schedule.hasOnePath)
    return runInLoops(span, trips, stores);
  // No memory holds a row whose trips need more than 32 bits.
  runInRounds(span, trips.resize(32), stores);
}
