#include "lowering/simt/Accesses.h"

#include "lanewise/support/Tensor.h"
#include "lowering/simt/Dialect.h"
#include "runtime/LaunchShape.h"

#include <set>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

/// Whether a thread's pieces all load the same element of it.
bool Accesses::isShared(const IndexMap &map) const {
  return map.sharingColumns() == 0 && !team.hasHeads();
}

Accesses::Transfer Accesses::transferOf(const IndexMap &map, unsigned part,
                                        unsigned piece, unsigned head,
                                        int64_t component) const {
  // A thread's heads share whatever has no heads of its own.
  return {&map, map.channels.interleaved ? 0 : part, isShared(map) ? 0 : piece,
          map.has(Source::Head) ? head : 0, component};
}

Int Accesses::isCovered(unsigned piece, const View &view) {
  const IndexMap *map = addresses.find(view);
  if (!map)
    return emit.boolean(false);
  int64_t columns = map->channels.countColumns(thread.signature.options.width);
  Int &known = bounds[{piece, map->has(Source::Channel) ? columns : -1}];
  if (!known)
    known = simt::isCovered(thread, team, pieces[piece], *map);
  return known;
}

Int Accesses::both(Int first, Int second) {
  Int &known = conjunctions[{first, second}];
  if (!known)
    known = first & second;
  return known;
}

bool Accesses::isAligned() const {
  // A lone pair may start at an odd channel.
  return thread.schedule.vectorColumns > 1 &&
         (thread.signature.options.aligned ||
          (team.isRegular && thread.schedule.testsAlignment));
}

/// Whether each of the tensor's rows is used once, in one run of memory.
static bool isStream(const IndexMap &map, const Layout &layout) {
  return map.isDense() && map.neighbouringChannels() == 0 && !map.lookup &&
         map.has(Source::Head) != layout.heads.empty();
}

DenseBoolArrayAttr Accesses::listStreams(const Bundle &bundle) const {
  return llvm::is_contained(bundle.streams, true)
             ? emit.getDenseBoolArrayAttr(bundle.streams)
             : nullptr;
}

/// Elements that are no neighbours in memory take an access for each run. A run
/// past the piece's count goes to its last element instead, and since the runs
/// come last first, the right value is stored there in the end.
Accesses::Bundle &Accesses::add(Bundles &bundles, const Transfer &transfer,
                                Int mask, Value value) {
  const IndexMap &map = *transfer.map;
  const Piece &piece = pieces[transfer.piece];
  int length = lengthOf(value);
  int neighbours = map.neighbouringChannels();
  int run = neighbours > 0 ? std::min(neighbours, length) : length;
  assert((!piece.count || neighbours <= 1) && "only heads come in chunks");
  Bundle &bundle = bundles[{mask, neighbours == 0 ? piece.count : Int()}];
  if (neighbours == 0)
    bundle.isWhole = piece.isWhole;
  for (int start = length - run; start >= 0; start -= run) {
    OpBuilder::InsertionGuard guard(emit);
    Value part = run == length ? value
                               : emit.shuffle(value, value, run,
                                              [&](int i) { return start + i; });
    if (addressBlock && addressBlock != emit.getBlock())
      emit.setInsertionPoint(addressBlock->getTerminator());
    Site site = {&piece, team.heads[transfer.head], transfer.part,
                 transfer.component};
    if (start > 0)
      site.skipped = emit.constant(32, start);
    if (start > 0 && piece.count)
      site.skipped =
          site.skipped.min(piece.count * map.channels.columnStep() - 1);
    bundle.pointers.push_back(addresses.locate(map, site));
    bundle.values.push_back(part);
    bundle.transfers.push_back(transfer);
    // Two instructions for one vector would each fetch the same cache lines.
    bundle.streams.push_back(thread.schedule.streams && isOnlyVisit &&
                             isStream(map, thread.layout) &&
                             run * byteSize(map.type) <= vectorBytes);
  }
  return bundle;
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

/// What a load gives where its mask is false.
Value Accesses::getFallback(const View &view, const Transfer &transfer) {
  const IndexMap &map = *transfer.map;
  unsigned step = map.channels.columnStep();
  auto type = VectorType::get(
      map.has(Source::Channel) ? thread.schedule.vectorColumns * step : 1,
      emit.getIntegerType(8 * byteSize(map.type)));
  Int isCovered = this->isCovered(transfer.piece, view);
  if (!map.lookup && Value(isCovered) == pieces[transfer.piece].isPresent)
    return emit.anything(type);
  auto fillWith = [&](const std::vector<double> &parts) -> Value {
    Tensor numbers(map.type, {view.parts()}, parts);
    SmallVector<APInt> elements;
    for (unsigned index : llvm::seq<unsigned>(type.getNumElements()))
      elements.emplace_back(type.getElementTypeBitWidth(),
                            numbers.getBits(transfer.part + index % step));
    return arith::ConstantOp::create(emit,
                                     DenseElementsAttr::get(type, elements));
  };
  if (!map.lookup)
    return fillWith(view.fallback);
  Int isPastEnd = isCovered & (addresses.isPadding(map) ^ 1);
  return isPastEnd.select(fillWith(std::vector<double>(view.parts(), NAN)),
                          fillWith(view.fallback));
}

void Accesses::load(ArrayRef<lw::LoadOp> loads) {
  Bundles bundles;
  Int everywhere = emit.boolean(true);
  // Tables come last, since they wait for their positions.
  for (bool isTable : {false, true}) {
    DenseMap<const IndexMap *, Int> inRange;
    for (lw::LoadOp op : loads) {
      const IndexMap *map = addresses.find(op.getView());
      if (!map || map->lookup.has_value() != isTable)
        continue;
      Int &isInRange = inRange[map];
      if (isTable && !isInRange)
        isInRange = addresses.isInRange(*map);
      for (unsigned index : llvm::seq(pieces.size() * team.heads.size())) {
        unsigned piece = index / team.heads.size();
        Int mask = isShared(*map) ? everywhere : isCovered(piece, op.getView());
        if (isTable)
          mask = both(mask, isInRange);
        for (int64_t component : getComponents(*map)) {
          Transfer transfer = transferOf(*map, op.getPart(), piece,
                                         index % team.heads.size(), component);
          if (loaded.try_emplace(transfer).second)
            add(bundles, transfer, mask, getFallback(op.getView(), transfer))
                .isRarelyMasked = Value(mask) == isInRange;
        }
      }
    }
  }

  std::map<Transfer, SmallVector<Value>> runs;
  for (auto &[key, bundle] : bundles) {
    auto op = LoadOp::create(emit, ValueRange(bundle.values).getTypes(),
                             bundle.pointers, bundle.values, key.first,
                             bundle.isWhole, key.second,
                             thread.schedule.vectorColumns, isAligned(),
                             bundle.isRarelyMasked, listStreams(bundle));
    for (auto [transfer, run] : llvm::zip(bundle.transfers, op.getResults()))
      runs[transfer].insert(runs[transfer].begin(), run);
  }
  for (auto &[transfer, own] : runs)
    loaded[transfer] =
        own.size() == 1
            ? own.front()
            : emit.assemble(llvm::map_to_vector(
                  own, [&](Value run) { return emit.extract(run, 0); }));
}

void Accesses::prefetch(ArrayRef<lw::LoadOp> loads) {
  Team later = team;
  later.row.block =
      team.row.block + (thread.sums
                            ? thread.get(thread.sums->step)
                            : thread.getDerived(rowsAheadArgument).resize(64));
  Addresses ahead(thread, later);
  emit.when(later.row.isBelow(team.end), [&] {
    llvm::MapVector<Value, SmallVector<Value>> pointers;
    for (unsigned index : llvm::seq(pieces.size() * team.heads.size())) {
      unsigned piece = index / team.heads.size();
      for (lw::LoadOp op : loads) {
        const IndexMap *map = addresses.find(op.getView());
        if (!map || (map->channels.interleaved && op.getPart() > 0))
          continue;
        // A value for each row comes from memory too, but only once.
        bool isRowValue = map->followsRows() && isShared(*map) && index == 0;
        if (!isStream(*map, thread.layout) && !isRowValue)
          continue;
        Site site = {&pieces[piece], team.heads[index % team.heads.size()],
                     op.getPart()};
        pointers[simt::isCovered(thread, team, pieces[piece], *map)].push_back(
            ahead.locate(*map, site));
      }
    }
    for (const auto &[mask, own] : pointers)
      emit.when(emit.wrap(mask), [&] {
        for (Value pointer : own)
          PrefetchOp::create(emit, pointer);
      });
  });
}

void Accesses::prefetchOnward(Streams streams) {
  constexpr unsigned leastBytesAhead = 2048;
  std::set<Transfer> asked;
  auto ask = [&](const View &view, unsigned part) {
    const IndexMap *map = addresses.find(view);
    if (!map || map->isSummed || !isStream(*map, thread.layout))
      return;
    unsigned bytes = thread.schedule.vectorColumns *
                     map->channels.columnStep() * byteSize(map->type) /
                     packingOf(map->type);
    Int distance = emit.constant(64, leastBytesAhead);
    if (thread.teams.takesWholeRows() ||
        (map->channels.parts > 1 && !team.hasHeads()))
      distance = distance.max(thread.get(map->find(Source::Row)->stride) *
                              byteSize(map->type));
    for (unsigned index : llvm::seq(pieces.size() * team.heads.size())) {
      Transfer transfer = transferOf(*map, part, index / team.heads.size(),
                                     index % team.heads.size(), 0);
      if (!asked.insert(transfer).second)
        continue;
      Value pointer = emit.advance(
          addresses.locate(*map, {&pieces[transfer.piece],
                                  team.heads[transfer.head], transfer.part}),
          distance);
      for (unsigned offset = 0; offset < bytes; offset += cpuLineBytes)
        PrefetchOp::create(emit, emit.advance(pointer, distance.like(offset)));
    }
  };
  lw::KernelOp kernel = thread.kernel;
  if (streams.reads)
    for (lw::LoadOp load : kernel.getOps<lw::LoadOp>())
      ask(load.getView(), load.getPart());
  if (streams.writes)
    for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
      ask(store.getView(), store.getPart());
}

/// Which of `length` columns take the row's index `component`. The answers for
/// 32 columns are the bits of a constant.
static Int takeComponent(ThreadBuilder &emit, const Lookup &lookup,
                         int64_t component, Index column, unsigned length) {
  SmallVector<uint32_t> words(llvm::divideCeil(lookup.components.size(), 32));
  for (auto [index, own] : llvm::enumerate(lookup.components))
    words[index / 32] |= uint32_t{own == component} << index % 32;
  Int start = column.whole().resize(32);
  Int word = start.like(words.front());
  for (unsigned index : llvm::seq<unsigned>(1, words.size()))
    word = start.isBelow(32 * index).select(word, word.like(words[index]));
  auto bits = llvm::map_to_vector(llvm::seq<int32_t>(length),
                                  [](int32_t i) { return 1 << i; });
  Value masks = arith::ConstantOp::create(emit, emit.getI32VectorAttr(bits));
  return ((word >> (start & 31)) & emit.wrap(masks)).isNonZero();
}

Value Accesses::getLoaded(lw::LoadOp op, unsigned piece, unsigned head) const {
  const View &view = op.getView();
  unsigned part = op.getPart();
  const IndexMap *map = addresses.find(view);
  if (!map) {
    Tensor fallback(view.type, {view.parts()}, view.fallback);
    Int bits = emit.constant(8 * byteSize(view.type), 0);
    return decode(emit,
                  emit.wrap(emit.spread(bits.like(fallback.getBits(part)), 1)),
                  view.type);
  }
  Value result;
  for (int64_t component : getComponents(*map)) {
    Value stored = loaded.at(transferOf(*map, part, piece, head, component));
    Value value = decode(emit, emit.wrap(stored), view.type);
    if (map->channels.interleaved)
      value = emit.shuffle(value, value, lengthOf(value) / 2,
                           [&](int i) { return 2 * i + part; });
    if (result)
      value = takeComponent(emit, *map->lookup, component, pieces[piece].column,
                            lengthOf(value))
                  .select(value, result);
    result = value;
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// What was loaded, if the body stores just that to the view. Else null.
Value Accesses::findCopied(const View &view, const Transfer &transfer) const {
  lw::KernelOp kernel = thread.kernel;
  const View *source = nullptr;
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>()) {
    if (store.getViewName() != view.name)
      continue;
    auto load = store.getValue().getDefiningOp<lw::LoadOp>();
    if (!load || load.getPart() != store.getPart() ||
        (source && source != &load.getView()))
      return {};
    source = &load.getView();
  }
  const IndexMap *from = addresses.find(*source), &to = *transfer.map;
  if (!from || !from->isDense() || !to.has(Source::Channel) ||
      from->type != to.type || to.type == ElementType::Bool ||
      from->channels.parts != to.channels.parts ||
      from->channels.interleaved != to.channels.interleaved)
    return {};
  auto found = loaded.find(
      transferOf(*from, transfer.part, transfer.piece, transfer.head, 0));
  return found != loaded.end() ? found->second : Value();
}

static Value encodeAccess(ThreadBuilder &emit, const IndexMap &map,
                          ArrayRef<StoredPart> parts, unsigned part) {
  auto encodePart = [&](const StoredPart &each) {
    return encode(emit, each.value, map.type, each.rounding);
  };
  if (!map.channels.interleaved)
    return encodePart(parts[part]);
  // Chips convert neighbours in pairs, so interleave first.
  if (parts[0].rounding == parts[1].rounding)
    return encodePart(
        {emit.interleave(parts[0].value, parts[1].value), parts[0].rounding});
  return emit.interleave(encodePart(parts[0]), encodePart(parts[1]));
}

void Accesses::emitStores(const Bundles &bundles) {
  for (const auto &[key, bundle] : bundles)
    StoreOp::create(emit, bundle.values, bundle.pointers, key.first,
                    bundle.isWhole, key.second, thread.schedule.vectorColumns,
                    isAligned(), listStreams(bundle));
}

void Accesses::store(const IndexMap &map, ArrayRef<StoredPart> parts,
                     Int mask) {
  Bundles bundles;
  for (unsigned part :
       llvm::seq(map.channels.parts / map.channels.columnStep()))
    add(bundles, {&map, part, 0, 0}, mask,
        encodeAccess(emit, map, parts, part));
  emitStores(bundles);
}

void Accesses::storePresent(const PieceBody &body, ArrayRef<Operation *> stores,
                            Block *ahead) {
  auto known = llvm::to_vector(pieces);
  known[body.piece].isPresent = emit.boolean(true);
  Accesses inBranch(thread, team, addresses, known, isOnlyVisit);
  inBranch.loaded = loaded;
  inBranch.addressBlock = ahead;
  inBranch.store(body, stores, emit.boolean(true));
}

void Accesses::store(ArrayRef<PieceBody> bodies, ArrayRef<Operation *> stores,
                     Int isRowWritten) {
  Int isInRange;
  Bundles bundles;
  for (const PieceBody &body : bodies) {
    const Piece &piece = pieces[body.piece];
    for (const auto &[index, parts] : body.getStoredParts(stores)) {
      const View &view = thread.signature.views[index];
      const IndexMap *map = addresses.find(view);
      if (!map)
        continue;
      Int mask = both(isCovered(body.piece, view), isRowWritten);
      // All scattered views go by the same slots.
      if (map->lookup)
        mask = both(mask, isInRange = isInRange ? isInRange
                                                : addresses.isInRange(*map));
      // One piece stores a value that several share.
      if (int64_t sharing = map->sharingColumns(); sharing != 1)
        mask = mask & (sharing == team.columns || sharing == 0
                           ? team.lane.isZero() & piece.leads
                           : (piece.column.lane % sharing).isZero());
      for (unsigned part :
           llvm::seq(map->channels.parts / map->channels.columnStep())) {
        Transfer transfer = {map, part, body.piece, body.head};
        Value copied = findCopied(view, transfer);
        add(bundles, transfer, mask,
            copied ? copied : encodeAccess(emit, *map, parts, part));
      }
    }
  }
  emitStores(bundles);
}
