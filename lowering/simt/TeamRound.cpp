#include "lowering/simt/TeamRound.h"

#include "ir/Levels.h"
#include "lowering/simt/Reducer.h"
#include "lowering/simt/ShortVectors.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

bool Span::isReducedBy(Operation *op) const {
  auto reduce = dyn_cast<lw::ReduceOp>(op);
  return reduce && reduce.getScope().columns == thread.schedule.spanColumns;
}

OpList Span::findSources(ArrayRef<lw::ReduceOp> reductions) const {
  OpList sources;
  for (lw::ReduceOp op : reductions)
    sources.push_back(Reducer(thread.emit, op).source().getDefiningOp());
  return sources;
}

OpList Span::findNeeded(ArrayRef<Operation *> roots) const {
  return postOrder(roots, [&](Operation *op) {
    return isReducedBy(op) ? OpList() : definingOpsOf(op);
  });
}

/// Bounds a count of columns, so that it can be an i32.
static constexpr int64_t manyColumns = 1 << 30;

Piece Span::makePiece(Int trip) const {
  unsigned length = thread.schedule.vectorColumns;
  Int passed = (trip << team.threadsLog2.resize(64)) * length;
  Int own = team.lane * length;
  std::optional<int64_t> knownTrip = getConstantIntValue(Value(trip));
  Piece piece = {.span = team.span, .passed = passed, .leads = trip.isZero()};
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

Batch Round::makeBatch(const Span &span, ArrayRef<Piece> pieces) {
  const Thread &thread = span.thread;
  Batch batch = {.length = thread.schedule.vectorColumns,
                 .isAligned = thread.schedule.testsAlignment ||
                              thread.signature.options.aligned};
  for (Piece piece : pieces) {
    for (Int head : span.team.heads) {
      piece.head = head;
      batch.pieces.push_back(piece);
    }
  }
  return batch;
}

Round::Round(const Span &span, ArrayRef<Piece> pieces,
             ArrayRef<Operation *> needed)
    : span(span), emit(span.thread.emit), batch(makeBatch(span, pieces)),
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

/// For each piece, the partial result of each reduction.
Round::Values Round::reducePieces(ArrayRef<lw::ReduceOp> reductions) {
  Values partials;
  for (auto [index, piece] : llvm::enumerate(batch.pieces)) {
    Int isPresent = access.isPresent(index);
    auto reduceEach = [&](bool masksColumns) {
      return llvm::map_to_vector(reductions, [&](lw::ReduceOp op) -> Value {
        Reducer reducer(emit, op);
        Value values =
            reducer.enter(bodies[index].lookUp(reducer.source()), batch.length);
        if (masksColumns)
          values = fillPastEnd(emit, piece, values, reducer.identity());
        return isPresent.select(reducer.overVector(values), reducer.identity());
      });
    };
    partials.append(emit.choose(
        access.isWhole(index), [&] { return reduceEach(false); },
        [&] { return reduceEach(true); },
        /*isUsuallyTrue=*/true));
  }
  return partials;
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

Round::Values Round::reduce(ArrayRef<lw::ReduceOp> reductions) {
  OpList missing = findMissing(span.findSources(reductions));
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
    size_t which = index % reductions.size(), piece = index / reductions.size();
    Value &result = results[which * heads + piece % heads];
    result = result ? Reducer(emit, reductions[which]).combine(result, partial)
                    : partial;
  }
  return results;
}

void Round::store(ArrayRef<Operation *> stores) {
  compute(findMissing(stores));
  access.store(bodies);
}
