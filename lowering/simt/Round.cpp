#include "lowering/simt/Round.h"

#include "ir/Levels.h"
#include "lowering/simt/Reducer.h"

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

Round::Round(const Span &span, ArrayRef<Piece> held,
             ArrayRef<Operation *> needed)
    : span(span), emit(span.thread.emit), pieces(held),
      accesses(span.thread, span.team, span.addresses, pieces) {
  bodies.reserve(pieces.size() * span.team.heads.size());
  for (unsigned piece : llvm::seq<unsigned>(pieces.size()))
    for (unsigned head : llvm::seq<unsigned>(span.team.heads.size()))
      bodies.emplace_back(span.thread, piece, head);
  SmallVector<lw::LoadOp> loads;
  for (Operation *op : needed)
    if (auto load = dyn_cast<lw::LoadOp>(op))
      loads.push_back(load);
  accesses.load(loads);
}

OpList Round::findMissing(ArrayRef<Operation *> roots) const {
  OpList missing = span.findNeeded(roots);
  llvm::erase_if(missing, [&](Operation *op) {
    return op->getNumResults() == 0 || bodies.front().lookUp(op->getResult(0));
  });
  return missing;
}

static Value listColumns(const Thread &thread, const Piece &piece) {
  Int first = piece.column.whole().resize(32);
  return thread.emit.assemble(llvm::map_to_vector(
      llvm::seq(thread.schedule.vectorColumns),
      [&](unsigned step) -> Value { return first + step; }));
}

void Round::compute(Operation *op, PieceBody &body) {
  if (auto load = dyn_cast<lw::LoadOp>(op))
    body.bind(load, accesses.getLoaded(load, body.piece, body.head));
  else if (auto column = dyn_cast<lw::ColumnOp>(op))
    body.bind(column, listColumns(span.thread, pieces[body.piece]));
  else if (auto covers = dyn_cast<lw::CoversOp>(op))
    body.bind(covers, accesses.isCovered(body.piece, covers.getView()));
  else if (auto reduce = dyn_cast<lw::ReduceOp>(op))
    body.bind(reduce, span.totals[body.head].at(reduce));
  else if (auto random = dyn_cast<lw::RandomOp>(op))
    body.bind(random, emitRandomBits(span.thread, span.team, random, pieces,
                                     body.piece));
  else
    body.compute(op);
}

void Round::compute(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (isa<lw::ReduceOp>(op) && !span.isReducedBy(op))
      reduceInnerGroups(cast<lw::ReduceOp>(op));
    else
      for (PieceBody &body : bodies)
        compute(op, body);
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
    // A maximum of magnitudes reads the operand of the absolute value.
    if (llvm::any_of(op->getUsers(), [&](Operation *user) {
          return !inside.contains(user) || isa<math::AbsFOp>(user);
        }))
      kept.push_back(op->getResult(0));
  }
  for (PieceBody &body : bodies) {
    auto lookUpKept = [&] {
      return llvm::map_to_vector(
          kept, [&](Value value) { return body.lookUp(value); });
    };
    auto computeAll = [&] {
      for (Operation *op : ops)
        compute(op, body);
      return lookUpKept();
    };
    auto skip = [&] {
      return llvm::map_to_vector(lookUpKept(), [&](Value value) {
        return emit.anything(value.getType());
      });
    };
    for (auto [original, value] : llvm::zip_equal(
             kept, emit.choose(pieces[body.piece].isPresent, computeAll, skip)))
      body.bind(original, value);
  }
}

/// `vector`, with `filler` in the columns from `count` on.
static Value fillPastEnd(ThreadBuilder &emit, Int count, Value vector,
                         Value filler) {
  unsigned length = lengthOf(vector);
  Value places = arith::ConstantOp::create(
      emit, emit.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(length))));
  return emit.wrap(places).isSignedBelow(count).select(
      vector, emit.spread(filler, length));
}

/// For each body, the partial result of each reduction.
Round::Values Round::reducePieces(ArrayRef<lw::ReduceOp> reductions) {
  unsigned length = span.thread.schedule.vectorColumns;
  Values partials;
  for (const PieceBody &body : bodies) {
    const Piece &piece = pieces[body.piece];
    auto reduceEach = [&](bool isCut) {
      return llvm::map_to_vector(reductions, [&](lw::ReduceOp op) -> Value {
        Reducer reducer(emit, op);
        Value values = reducer.enter(body.lookUp(reducer.source()), length);
        if (isCut)
          values = fillPastEnd(emit, piece.count, values, reducer.identity());
        return piece.isPresent.select(reducer.overVector(values),
                                      reducer.identity());
      });
    };
    partials.append(emit.choose(
        piece.count ? piece.isWhole | (piece.isPresent ^ 1)
                    : emit.boolean(true),
        [&] { return reduceEach(false); }, [&] { return reduceEach(true); },
        /*isUsuallyTrue=*/true));
  }
  return partials;
}

/// A group within the span lies in one piece of each of some neighbouring
/// threads.
void Round::reduceInnerGroups(lw::ReduceOp op) {
  Reducer reducer(emit, op);
  unsigned threads = op.getScope().columns / span.thread.schedule.vectorColumns;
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
  if (span.thread.teams.takesWholeRows() && bodies.size() > 1 && !exchanges)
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
  accesses.store(bodies);
}
