#include "lowering/simt/Round.h"

#include "lowering/simt/Reducer.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

Span::Span(const Thread &thread, const Team &team)
    : thread(thread), team(team), addresses(thread, team),
      totals(team.heads.size()) {
  addresses.loadIndices();
  ThreadBuilder &emit = thread.emit;
  Int count = thread.width;
  if (thread.teams.takesWholeRows())
    count = team.width;
  else if (team.hasHeads())
    count = count.like(team.columns);
  else if (thread.schedule.spanColumns > 0)
    count =
        (count - team.span.whole() * team.columns).min(team.columns).resize(32);
  Value number = emit.assemble(
      emit.createOrFold<arith::UIToFPOp>(emit.getF32Type(), count));
  lw::KernelOp kernel = thread.kernel;
  for (lw::ReduceOp op : kernel.getOps<lw::ReduceOp>())
    if (thread.phases.reducesSpan(op) && op.isCount())
      for (auto &own : totals)
        own[op] = number;
}

Values Span::overTeam(ArrayRef<lw::ReduceOp> reductions,
                      ValueRange partials) const {
  SmallVector<Combiner> combiners;
  for (lw::ReduceOp op : reductions)
    combiners.append(team.heads.size(), op.getCombiner());
  return overThreads(thread.emit, combiners, partials, team.size, team.threads,
                     team.strip.turn);
}

void Span::settle(ArrayRef<lw::ReduceOp> reductions, ValueRange partials) {
  for (auto [index, total] : llvm::enumerate(overTeam(reductions, partials))) {
    lw::ReduceOp op = reductions[index / totals.size()];
    totals[index % totals.size()][op] = Reducer(thread, op).leave(total);
  }
}

Round::Round(const Span &span, ArrayRef<Piece> held,
             ArrayRef<Operation *> needed, bool isOnlyVisit)
    : span(span), emit(span.thread.emit), plan(span.thread.phases),
      pieces(held),
      accesses(span.thread, span.team, span.addresses, pieces, isOnlyVisit) {
  bodies.reserve(pieces.size() * span.team.heads.size());
  for (unsigned piece : llvm::seq<unsigned>(pieces.size()))
    for (unsigned head : llvm::seq<unsigned>(span.team.heads.size()))
      bodies.emplace_back(span.thread, piece, head);
  for (Operation *op : needed) {
    if (auto load = dyn_cast<lw::LoadOp>(op))
      loads.push_back(load);
    // These masks are kept, so they must not first be made inside a branch.
    if (auto covers = dyn_cast<lw::CoversOp>(op))
      for (const PieceBody &body : bodies)
        accesses.isCovered(body.piece, covers.getView());
  }
  accesses.load(loads);
}

void Round::prefetch() {
  if (span.thread.schedule.prefetches)
    accesses.prefetch(loads);
}

void Round::prefetchOnward(Streams streams) {
  if (span.thread.schedule.isSerial())
    accesses.prefetchOnward(streams);
}

OpList Round::findMissing(ArrayRef<Operation *> roots) const {
  OpList missing = plan.findNeeded(roots, [&](Operation *op) {
    return op->getNumResults() == 1 && lookUp(op);
  });
  llvm::erase_if(missing, llvm::IsaPred<lw::StoreOp>);
  return missing;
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
    if (isa<lw::ReduceOp>(op) && !plan.reducesSpan(op))
      reduceInnerGroups(cast<lw::ReduceOp>(op));
    else
      for (PieceBody &body : bodies)
        compute(op, body);
  }
}

void Round::takeIf(Int condition, Operation *op, ThreadBuilder::Arm known) {
  assert(bodies.size() == 1 && "each body would need its own value");
  PieceBody &body = bodies.front();
  OpList missing = findMissing(op);
  Values chosen = emit.choose(condition, known, [&] {
    compute(missing);
    return Values{emit.spread(lookUp(op), span.thread.schedule.vectorColumns)};
  });
  for (Operation *step : missing)
    body.bind(step->getResult(0), nullptr);
  body.bind(op->getResult(0), chosen.front());
}

/// Some of a row team's pieces may lie past the row's end. So this leaves their
/// own work, and gives it, for branches that skip them. Those also keep
/// NVIDIA's assembler from putting loads off, or holding all pieces' steps at
/// once.
OpList Round::computeAhead(ArrayRef<Operation *> roots) {
  OpList missing = findMissing(roots), left;
  // No thread may skip the exchanges of an inner group.
  bool exchanges = llvm::any_of(missing, [&](Operation *op) {
    return isa<lw::ReduceOp>(op) && !plan.reducesSpan(op);
  });
  bool branches =
      span.thread.teams.takesWholeRows() && bodies.size() > 1 && !exchanges;
  for (Operation *op : missing) {
    if (branches && plan.varies(op))
      left.push_back(op);
    else
      compute(op);
  }
  return left;
}

/// A sum of `column == c ? v : 0` picks out one column. For such a sum, this is
/// whether the piece has that column. For any other, it is true.
Int Round::mayPick(lw::ReduceOp op, const PieceBody &body) const {
  auto select = op.getOperand().getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || op.getCombiner() != Combiner::Add ||
      test.getPredicate() != arith::CmpIPredicate::eq ||
      !matchPattern(select.getFalseValue(), m_PosZeroFloat()))
    return emit.boolean(true);
  for (unsigned side : {0, 1}) {
    Value wanted = test->getOperand(1 - side);
    if (!test->getOperand(side).getDefiningOp<lw::ColumnOp>() ||
        plan.varies(wanted.getDefiningOp()))
      continue;
    Int first = pieces[body.piece].column.whole().resize(32);
    return (emit.wrap(emit.extract(emit.spread(body.lookUp(wanted), 1), 0)) -
            first)
        .isBelow(span.thread.schedule.vectorColumns);
  }
  return emit.boolean(true);
}

/// The partial result of each reduction, if the piece is present.
Values Round::reducePiece(ArrayRef<lw::ReduceOp> reductions,
                          const PieceBody &body) {
  const Piece &piece = pieces[body.piece];
  auto reduceEach = [&](Int count) {
    return llvm::map_to_vector(reductions, [&](lw::ReduceOp op) {
      Values sources;
      for (Value source : sourcesOf(op))
        sources.push_back(emit.spread(body.lookUp(source),
                                      span.thread.schedule.vectorColumns));
      Reducer reducer(span.thread, op);
      return emit.choose(
          mayPick(op, body),
          [&] { return Values{reducer.enter(sources, count)}; },
          [&] { return Values{reducer.inLanes(emit.floatLike(op, 0))}; })[0];
    });
  };
  return emit.choose(
      piece.count ? piece.isWhole | (piece.isPresent ^ 1) : emit.boolean(true),
      [&] { return reduceEach({}); }, [&] { return reduceEach(piece.count); },
      /*isUsuallyTrue=*/true);
}

/// `ops` are still to be computed. An absent piece gives the identities.
Values Round::reduceIfPresent(ArrayRef<lw::ReduceOp> reductions,
                              PieceBody &body, ArrayRef<Operation *> ops) {
  Int isPresent = pieces[body.piece].isPresent;
  Values absent = llvm::map_to_vector(reductions, [&](lw::ReduceOp op) {
    return Reducer(span.thread, op).identity();
  });
  if (ops.empty()) {
    Values partials = reducePiece(reductions, body);
    for (auto [partial, identity] : llvm::zip_equal(partials, absent))
      partial = isPresent.select(partial, identity);
    return partials;
  }
  assert(!matchPattern(Value(isPresent), m_Zero()) &&
         "the absent arm takes its types from the other");
  auto kept = llvm::filter_to_vector(
      ops, [&](Operation *op) { return plan.kept.contains(op); });
  auto lookUp = [&](Operation *op) { return body.lookUp(op->getResult(0)); };
  Values results = emit.choose(
      isPresent,
      [&] {
        for (Operation *op : ops)
          compute(op, body);
        Values present = reducePiece(reductions, body);
        llvm::append_range(present, llvm::map_range(kept, lookUp));
        return present;
      },
      [&] {
        for (Operation *op : kept)
          absent.push_back(emit.anything(lookUp(op).getType()));
        return absent;
      });
  for (Operation *op : ops)
    body.bind(op->getResult(0), nullptr);
  for (Operation *op : llvm::reverse(kept))
    body.bind(op->getResult(0), results.pop_back_val());
  return results;
}

/// A group within the span lies in one piece of each of some neighbouring
/// threads.
void Round::reduceInnerGroups(lw::ReduceOp op) {
  unsigned threads = op.getScope().columns / span.thread.schedule.vectorColumns;
  Values partials;
  for (PieceBody &body : bodies)
    partials.append(reduceIfPresent(op, body, {}));
  for (auto [body, partial] : llvm::zip_equal(bodies, partials))
    body.bind(op,
              Reducer(span.thread, op)
                  .leave(overThreads(emit, op.getCombiner(), partial,
                                     emit.constant(32, threads), threads)[0]));
}

Values Round::reduce(ArrayRef<lw::ReduceOp> reductions) {
  OpList left = computeAhead(findSources(reductions));
  size_t heads = span.team.heads.size();
  Values results(reductions.size() * heads);
  for (PieceBody &body : bodies) {
    for (auto [index, partial] :
         llvm::enumerate(reduceIfPresent(reductions, body, left))) {
      Value &result = results[index * heads + body.head];
      result =
          result
              ? Reducer(span.thread, reductions[index]).combine(result, partial)
              : partial;
    }
  }
  return results;
}

Values Round::store(ArrayRef<Operation *> stores, ValueRange sums) {
  OpList left = computeAhead(stores);
  Int isRowWritten = span.addresses.isRowWritten();
  if (left.empty())
    accesses.store(bodies, stores, isRowWritten);
  PartialSums partialSums(span.thread, span.team);
  size_t each = sums.size() / bodies.size();
  Values after;
  Block *ahead = emit.getBlock();
  for (PieceBody &body : bodies) {
    if (left.empty() && each == 0)
      break;
    const Piece &piece = pieces[body.piece];
    Values before = sums.slice(after.size(), each);
    auto finish = [&] {
      for (Operation *op : left)
        compute(op, body);
      if (!left.empty())
        accesses.storePresent(body, stores, ahead);
      return each > 0 ? partialSums.add(before, body, piece) : Values();
    };
    after.append(emit.choose(piece.isPresent & isRowWritten, finish,
                             [&] { return before; }));
  }
  return after;
}
