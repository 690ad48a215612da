#include "lowering/simt/PartialSums.h"

#include "lowering/simt/Dialect.h"
#include "lowering/simt/Reducer.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

static const Partials &findPartials(const Thread &thread, const IndexMap &map) {
  return *llvm::find_if(thread.sums->partials, [&](const Partials &each) {
    return &each.mapIn(thread.layout) == &map;
  });
}

PartialSums::PartialSums(const Thread &thread, const Team &team)
    : thread(thread), team(team), emit(thread.emit) {
  lw::KernelOp kernel = thread.kernel;
  for (lw::StoreOp op : kernel.getOps<lw::StoreOp>())
    if (const IndexMap *map =
            thread.layout.find(op.getViewName(), team.groups.front());
        map && thread.layout.isSum(*map))
      stores.push_back(
          {op, map,
           map->has(Source::Channel) ? thread.schedule.vectorColumns : 1});
}

Values PartialSums::zeros(size_t pieces) const {
  Values sums;
  for (size_t body = 0; body < pieces * team.heads.size(); ++body)
    for (const Store &store : stores)
      sums.push_back(
          emit.spread(arith::ConstantOp::create(emit, emit.getF32FloatAttr(0)),
                      store.length));
  return sums;
}

Values PartialSums::add(ValueRange before, const PieceBody &body,
                        const Piece &piece) const {
  unsigned length = thread.schedule.vectorColumns;
  auto vectorOf = [&](Value value) {
    return emit.spread(body.lookUp(value), length);
  };
  Values after;
  for (auto [store, sum] : llvm::zip_equal(stores, before)) {
    Value term = lw::StoreOp(store.op).getValue();
    auto product = term.getDefiningOp<arith::MulFOp>();
    // Columns past the row's end hold anything, and so do their partial sums.
    if (store.map->has(Source::Channel)) {
      after.push_back(
          product && term.hasOneUse()
              ? Value(math::FmaOp::create(emit, vectorOf(product.getLhs()),
                                          vectorOf(product.getRhs()), sum))
              : arith::AddFOp::create(emit, sum, vectorOf(term)));
      continue;
    }
    Value terms = vectorOf(term);
    if (piece.count)
      terms = fillPastEnd(emit, piece.count, terms, emit.floatLike(terms, 0));
    after.push_back(arith::AddFOp::create(
        emit, sum, emit.assemble(overVector(emit, Combiner::Add, terms))));
  }
  return after;
}

/// The number of the thread's unit along an axis of heads.
static Int findUnit(const Thread &thread, const IndexMap &map, size_t group,
                    const Piece &piece, Int head) {
  auto countUnitsOf = [&](size_t each) {
    return countUnits(map, thread.layout, thread.schedule, each);
  };
  Int unit = map.has(Source::Channel)
                 ? thread.emit.constant(64, 0)
                 : piece.column.whole() / thread.schedule.vectorColumns;
  if (head)
    unit = unit + head.resize(64) * thread.get(countUnitsOf(group));
  for (size_t before = 0; before < group && !map.group; ++before)
    unit = unit +
           thread.get(thread.layout.heads[before].count * countUnitsOf(before));
  return unit;
}

Value PartialSums::locate(const Store &store, const Piece &piece,
                          Int head) const {
  unsigned bits = thread.rowBits();
  Int row = team.strip.first.whole().resize(bits);
  SmallVector<Value, 2> offsets;
  for (size_t group : team.groups) {
    const IndexMap &map = *thread.layout.find(store.map->viewName, group);
    const Partials &own = findPartials(thread, map);
    Int place = emit.constant(64, 0), term = place;
    bool isOutermost = true;
    for (const SumAxis &axis : own.axes) {
      Int digit = team.batch;
      if (axis.source == Source::Head)
        digit =
            findUnit(thread, map, group, piece, piece.head ? piece.head : head);
      if (axis.source == Source::Row) {
        digit = row.apply<arith::DivUIOp>(thread.get(axis.divisor, bits));
        if (!std::exchange(isOutermost, false))
          digit = digit.apply<arith::RemUIOp>(thread.get(axis.radix, bits));
      }
      Int &number = axis.isKept ? place : term;
      number = number * thread.get(axis.size) + digit.resize(64);
    }
    Int part = (place * thread.get(own.terms) + term) * map.channels.parts +
               lw::StoreOp(store.op).getPart();
    offsets.push_back(thread.get(own.start) +
                      part * thread.get(own.partFloats));
  }
  Int offset = offsets.size() == 1
                   ? emit.wrap(offsets.front())
                   : team.inFirstGroup.select(offsets[0], offsets[1]);
  return emit.advance(thread.parameters[thread.layout.workspace.index()],
                      offset * sizeof(float));
}

Int PartialSums::hasPlace(const Store &store, const Piece &piece) const {
  return isCovered(thread, team, piece, *store.map) &
         team.strip.first.isBelow(
             thread.get(findPartials(thread, *store.map).rows));
}

static Int columnOf(const IndexMap &map, const Piece &piece) {
  return map.has(Source::Channel) ? piece.column.whole()
                                  : piece.column.block.like(0);
}

/// The address of one column's partial sum: see `floatsAtOnce`.
static Value locateColumn(const Thread &thread, Value part, Int column) {
  unsigned length = thread.schedule.vectorColumns;
  unsigned together = countInterleavedVectors(thread.schedule);
  if (together > 1) {
    Int within = column % (together * length);
    column = column - within +
             within % length / floatsAtOnce * (together * floatsAtOnce) +
             within / length * floatsAtOnce + within % floatsAtOnce;
  }
  return thread.emit.advance(part, column * sizeof(float));
}

/// Calls `access` with the length and address of each run of a vector's floats.
static void
forEachRun(const Thread &thread, Value part, Int column, unsigned length,
           function_ref<void(unsigned start, unsigned, Value)> access) {
  unsigned together = countInterleavedVectors(thread.schedule);
  unsigned run = together > 1 ? std::min(length, floatsAtOnce) : length;
  Value first = locateColumn(thread, part, column);
  for (unsigned start = 0; start < length; start += run)
    access(start, run,
           thread.emit.advance(first,
                               column.like(start * together * sizeof(float))));
}

Value simt::loadPartials(const Thread &thread, Value part, Int column, Int mask,
                         unsigned length) {
  ThreadBuilder &emit = thread.emit;
  Value all;
  forEachRun(
      thread, part, column, length, [&](unsigned, unsigned run, Value pointer) {
        Value floats = loadFloats(emit, pointer, mask, run);
        all = all ? emit.shuffle(all, floats, length, std::identity()) : floats;
      });
  return all;
}

void simt::storePartials(const Thread &thread, Value floats, Value part,
                         Int column, Int mask) {
  ThreadBuilder &emit = thread.emit;
  forEachRun(thread, part, column, lengthOf(floats),
             [&](unsigned start, unsigned run, Value pointer) {
               storeFloats(emit,
                           emit.shuffle(floats, floats, run,
                                        [&](int i) { return start + i; }),
                           pointer, mask);
             });
}

Values PartialSums::read(ArrayRef<Piece> pieces) const {
  assert((stores.empty() || !team.lag) &&
         "shifted vectors keep their sums in registers");
  Values sums;
  for (const Piece &piece : pieces)
    for (Int head : team.heads)
      for (const Store &store : stores)
        sums.push_back(loadPartials(thread, locate(store, piece, head),
                                    columnOf(*store.map, piece),
                                    hasPlace(store, piece), store.length));
  return sums;
}

void PartialSums::write(ArrayRef<Piece> pieces, ValueRange sums) const {
  auto next = sums.begin();
  auto writeOne = [&](const Store &store, const Piece &piece, Int head) {
    Value floats = *next++, part = locate(store, piece, head);
    Int column = columnOf(*store.map, piece), mask = hasPlace(store, piece);
    if (!team.lag)
      return storePartials(thread, floats, part, column, mask);
    for (unsigned index : llvm::seq(store.length))
      storeFloats(emit, emit.assemble(emit.extract(floats, index)),
                  locateColumn(thread, part, column + index),
                  piece.count ? mask & piece.count.like(index).isSignedBelow(
                                           piece.count)
                              : mask);
  };
  for (const Piece &piece : pieces)
    for (Int head : team.heads)
      for (const Store &store : stores)
        writeOne(store, piece, head);
}

Value simt::loadFloats(ThreadBuilder &emit, Value pointer, Int mask,
                       unsigned length) {
  Value zeros = emit.spread(emit.constant(32, 0), length);
  auto load = LoadOp::create(emit, zeros.getType(), pointer, zeros, mask,
                             /*whole=*/Value(), /*count=*/Value(), length,
                             /*aligned=*/true, /*rarely_masked=*/false,
                             /*streams=*/nullptr);
  return emit.reinterpret(load.getResult(0), emit.getF32Type());
}

void simt::storeFloats(ThreadBuilder &emit, Value floats, Value pointer,
                       Int mask) {
  StoreOp::create(emit, Value(emit.reinterpret(floats, emit.getI32Type())),
                  pointer, mask, /*whole=*/Value(), /*count=*/Value(),
                  lengthOf(floats), /*aligned=*/true, /*streams=*/nullptr);
}
