// Runs a body on a team's span. The body falls into phases at its reductions
// over the span. Usually a thread keeps its vectors in registers throughout. A
// span that is too long for that, ragged or misaligned goes through a loop for
// each phase instead, which combines values in the same order.

#include "ir/Levels.h"
#include "ir/PostOrder.h"
#include "lowering/simt/Reducer.h"
#include "lowering/simt/TeamAccess.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

namespace {
/// What a thread knows of its span.
struct Span {
  const Thread &thread;
  const Team &team;
  Addresses addresses;
  /// For each head, the reductions over the span that have been done.
  SmallVector<DenseMap<Value, Value>> totals;

  bool isReducedBy(Operation *op) const {
    auto reduce = dyn_cast<lw::ReduceOp>(op);
    return reduce && reduce.getScope().columns == thread.schedule.spanColumns;
  }

  /// `roots`, and what they need beside those reductions.
  OpList findNeeded(ArrayRef<Operation *> roots) const {
    return postOrder(roots, [&](Operation *op) {
      return isReducedBy(op) ? OpList() : definingOpsOf(op);
    });
  }
};

/// Some of the thread's vectors, of each of its heads, which it holds at once.
class Round {
public:
  /// A trip is which of the thread's vectors to take.
  Round(const Span &span, ArrayRef<Int> trips, ArrayRef<Operation *> needed);

  /// For each reduction and each head, the partial result of these vectors.
  Values reduce(ArrayRef<lw::ReduceOp> reductions);
  void store(ArrayRef<Operation *> stores);

private:
  static Batch makeBatch(const Span &span, ArrayRef<Int> trips);
  OpList findMissing(ArrayRef<Operation *> roots) const;
  void compute(Operation *op, unsigned piece);
  void compute(ArrayRef<Operation *> ops);
  void computeWherePresent(OpList ops);
  Values reducePieces(ArrayRef<lw::ReduceOp> reductions);
  void reduceInnerGroups(lw::ReduceOp op);

  const Span &span;
  ThreadBuilder &emit;
  Batch batch;
  TeamAccess access;
  std::vector<PieceBody> bodies;
};
} // namespace

/// Bounds a count of columns, so that it can be an i32.
static constexpr int64_t manyColumns = 1 << 30;

static Piece makePiece(const Thread &thread, const Team &team, Int trip) {
  unsigned length = thread.schedule.vectorColumns;
  Int passed = (trip << team.threadsLog2.resize(64)) * length;
  Int own = team.lane * length;
  std::optional<int64_t> knownTrip = getConstantIntValue(Value(trip));
  Piece piece = {.span = team.span, .passed = passed, .isFirst = trip.isZero()};
  if (team.hasHeads()) {
    piece.start = {trip.like(0), own};
    piece.column = {trip.like(0), own + passed.resize(32)};
    if (knownTrip)
      piece.end = (*knownTrip + 1) * team.mostThreads * length;
    return piece;
  }
  piece.start = {team.span.block * team.columns,
                 team.span.lane * team.columns + own};
  piece.column = {piece.start.block + passed, piece.start.lane};
  auto countFrom = [&](Int first) {
    return (thread.getWidth() - first).signedMin(manyColumns).resize(32);
  };
  Int left = (knownTrip ? countFrom(piece.start.block) - passed.resize(32)
                        : countFrom(piece.column.block)) -
             piece.start.lane;
  if (team.columns % (team.mostThreads * length) != 0)
    left = left.signedMin(own.like(team.columns) - passed.resize(32) - own);
  piece.left = team.hasRow.select(left, left.like(0));
  return piece;
}

Batch Round::makeBatch(const Span &span, ArrayRef<Int> trips) {
  const Thread &thread = span.thread;
  Batch batch = {.length = thread.schedule.vectorColumns,
                 .isAligned = thread.schedule.testsAlignment ||
                              thread.signature.options.aligned};
  for (Int trip : trips) {
    Piece piece = makePiece(thread, span.team, trip);
    for (Int head : span.team.heads) {
      piece.head = head;
      batch.pieces.push_back(piece);
    }
  }
  return batch;
}

Round::Round(const Span &span, ArrayRef<Int> trips,
             ArrayRef<Operation *> needed)
    : span(span), emit(span.thread.emit), batch(makeBatch(span, trips)),
      access(span.thread, span.team, span.addresses, batch) {
  bodies.reserve(batch.pieces.size());
  for (unsigned index : llvm::seq<unsigned>(batch.pieces.size()))
    bodies.emplace_back(span.thread, batch, index);
  SmallVector<lw::LoadOp> loads;
  for (Operation *op : needed)
    if (auto load = dyn_cast<lw::LoadOp>(op))
      loads.push_back(load);
  access.load(loads);
}

OpList Round::findMissing(ArrayRef<Operation *> roots) const {
  OpList missing = span.findNeeded(roots);
  llvm::erase_if(missing, [&](Operation *op) {
    return op->getNumResults() == 0 || bodies.front().lookUp(op->getResult(0));
  });
  return missing;
}

void Round::compute(Operation *op, unsigned piece) {
  PieceBody &body = bodies[piece];
  if (auto load = dyn_cast<lw::LoadOp>(op))
    body.bind(load, access.getLoaded(load, piece));
  else if (auto covers = dyn_cast<lw::CoversOp>(op))
    body.bind(covers, access.isCovered(piece, covers.getView()));
  else if (auto reduce = dyn_cast<lw::ReduceOp>(op))
    body.bind(reduce, span.totals[piece % span.totals.size()].at(reduce));
  else
    body.compute(op);
}

void Round::compute(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (isa<lw::ReduceOp>(op) && !span.isReducedBy(op))
      reduceInnerGroups(cast<lw::ReduceOp>(op));
    else
      for (unsigned piece : llvm::seq<unsigned>(bodies.size()))
        compute(op, piece);
  }
}

/// Up to half of a row team's pieces lie past the row's end. The branches that
/// skip them also keep NVIDIA's assembler from putting loads off.
void Round::computeWherePresent(OpList ops) {
  lw::Levels levels(span.thread.kernel);
  auto varies = [&](Operation *op) { return levels.of(op->getResult(0)) == 1; };
  compute(llvm::filter_to_vector(ops, std::not_fn(varies)));
  llvm::erase_if(ops, std::not_fn(varies));
  DenseSet<Operation *> inside(ops.begin(), ops.end());
  Values kept;
  for (Operation *op : ops) {
    // A reduction may take its operand's operand.
    if (llvm::any_of(op->getUsers(), [&](Operation *user) {
          return !inside.contains(user) || isa<math::AbsFOp>(user);
        }))
      kept.push_back(op->getResult(0));
  }
  for (auto [piece, body] : llvm::enumerate(bodies)) {
    auto lookUpKept = [&] {
      return llvm::map_to_vector(
          kept, [&](Value value) { return body.lookUp(value); });
    };
    auto computeAll = [&] {
      for (Operation *op : ops)
        compute(op, piece);
      return lookUpKept();
    };
    auto skip = [&] {
      return llvm::map_to_vector(lookUpKept(), [&](Value value) {
        return emit.anything(value.getType());
      });
    };
    for (auto [original, value] : llvm::zip_equal(
             kept, emit.choose(access.isPresent(piece), computeAll, skip)))
      body.bind(original, value);
  }
}

/// For each reduction, the partial result of each piece.
Values Round::reducePieces(ArrayRef<lw::ReduceOp> reductions) {
  auto reduceEach = [&](bool masksColumns) {
    Values partials;
    for (lw::ReduceOp op : reductions) {
      Reducer reducer(emit, op);
      for (auto [piece, body] : llvm::enumerate(bodies)) {
        Value values =
            reducer.enter(body.lookUp(reducer.source()), batch.length);
        if (masksColumns)
          values = fillPastEnd(emit, batch.pieces[piece], values,
                               reducer.identity());
        partials.push_back(access.isPresent(piece).select(
            reducer.overVector(values), reducer.identity()));
      }
    }
    return partials;
  };
  // Conditions are remembered, so they must be made outside the branch.
  for (unsigned piece : llvm::seq<unsigned>(bodies.size()))
    access.isPresent(piece);
  return emit.choose(
      access.areWhole(), [&] { return reduceEach(false); },
      [&] { return reduceEach(true); },
      /*isUsuallyTrue=*/true);
}

/// Such a group lies in one vector of neighbouring threads.
void Round::reduceInnerGroups(lw::ReduceOp op) {
  Reducer reducer(emit, op);
  unsigned threads = op.getScope().columns / batch.length;
  Int threadsLog2 = emit.constant(32, llvm::Log2_32(threads));
  for (auto [body, partial] : llvm::zip_equal(bodies, reducePieces(op)))
    body.bind(
        op, reducer.leave(reducer.overThreads(partial, threadsLog2, threads)));
}

static OpList operandsOf(ArrayRef<lw::ReduceOp> reductions) {
  OpList operands;
  for (lw::ReduceOp op : reductions)
    operands.push_back(op.getOperand().getDefiningOp());
  return operands;
}

Values Round::reduce(ArrayRef<lw::ReduceOp> reductions) {
  OpList missing = findMissing(operandsOf(reductions));
  // No thread may skip the exchanges of an inner group.
  bool exchanges = llvm::any_of(missing, [&](Operation *op) {
    return isa<lw::ReduceOp>(op) && !span.isReducedBy(op);
  });
  if (span.thread.takesWholeRows() && bodies.size() > 1 && !exchanges)
    computeWherePresent(missing);
  else
    compute(missing);
  size_t heads = span.team.heads.size();
  Values partials = reducePieces(reductions),
         results(reductions.size() * heads);
  for (auto [index, partial] : llvm::enumerate(partials)) {
    size_t which = index / bodies.size();
    Value &result = results[which * heads + index % heads];
    result = result ? Reducer(emit, reductions[which]).combine(result, partial)
                    : partial;
  }
  return results;
}

void Round::store(ArrayRef<Operation *> stores) {
  compute(findMissing(stores));
  access.store(bodies);
}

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
  Int count = span.thread.getWidth();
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
          reducer.overThreads(partial, team.threadsLog2, team.mostThreads));
    }
  }
}

static void runInRegisters(Span span, int64_t trips,
                           ArrayRef<Operation *> stores) {
  auto each = llvm::map_to_vector(llvm::seq(trips), [&](int64_t trip) {
    return span.thread.emit.constant(64, trip);
  });
  Round round(span, each, postOrder(stores));
  runPhases(span,
            [&](ArrayRef<lw::ReduceOp> phase) { return round.reduce(phase); });
  round.store(stores);
}

static void runInLoops(Span span, Int trips, ArrayRef<Operation *> stores) {
  ThreadBuilder &emit = span.thread.emit;
  runPhases(span, [&](ArrayRef<lw::ReduceOp> phase) {
    SmallVector<Reducer> reducers;
    for (lw::ReduceOp op : phase)
      for (size_t head = 0; head < span.team.heads.size(); ++head)
        reducers.emplace_back(emit, op);
    Values start =
        llvm::map_to_vector(reducers, std::mem_fn(&Reducer::identity));
    return emit.loop(trips, start, [&](Int trip, ValueRange carried) {
      Values next =
          Round(span, trip, span.findNeeded(operandsOf(phase))).reduce(phase);
      for (auto [reducer, before, partial] :
           llvm::zip_equal(reducers, carried, next))
        partial = reducer.combine(before, partial);
      return next;
    });
  });
  emit.loop(trips, [&](Int trip) {
    Round(span, trip, span.findNeeded(stores)).store(stores);
  });
}

void simt::emitSpan(const Thread &thread, const Team &team) {
  ThreadBuilder &emit = thread.emit;
  const Schedule &schedule = thread.schedule;
  lw::KernelOp kernel = thread.kernel;
  Span span = {thread, team, Addresses(thread)};
  span.totals.resize(team.heads.size());
  span.addresses.loadIndices();
  countColumns(span);

  // Every thread of a wave makes as many trips, whether it has columns or not.
  Int vectors =
      (team.columns ? emit.constant(64, team.columns) : thread.getWidth())
          .divideUp(schedule.vectorColumns);
  Int trips = ((vectors - 1) >> team.threadsLog2.resize(64)) + 1;
  int64_t held =
      getConstantIntValue(Value(trips)).value_or(schedule.vectorsPerThread);
  auto stores = llvm::to_vector_of<Operation *>(kernel.getOps<lw::StoreOp>());
  if (thread.isRegular && held <= schedule.vectorsPerThread)
    runInRegisters(span, held, stores);
  else
    runInLoops(span, trips, stores);
}
