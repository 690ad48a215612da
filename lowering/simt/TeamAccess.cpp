#include "lowering/simt/TeamAccess.h"

#include "lanewise/support/Tensor.h"
#include "lowering/simt/ShortVectors.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

TeamAccess::TeamAccess(const Thread &thread, const Team &team,
                       const Addresses &addresses, const Batch &batch)
    : thread(thread), team(team), addresses(addresses), batch(batch),
      emit(thread.emit) {
  for (const Piece &piece : batch.pieces)
    whole.push_back(
        thread.schedule.hasTail && !thread.isRegular && !piece.isWhole
            ? emit.constant(32, batch.length - 2).isBelow(piece.left - 1)
            : emit.boolean(true));
}

Int TeamAccess::isBelow(unsigned piece, int64_t columns) {
  piece -= piece % team.heads.size();
  Int &known = bounds[{piece, team.hasHeads() ? columns : 0}];
  if (known)
    return known;
  const Piece &own = batch.pieces[piece];
  if (team.hasHeads())
    known = own.end <= columns || columns == 0
                ? emit.boolean(columns > 0)
                : own.column.lane.isBelow(columns);
  else
    known = team.columns == batch.length && team.mostThreads == 1
                ? emit.boolean(true)
                : own.left.isPositive();
  return known;
}

Int TeamAccess::isCovered(unsigned piece, const View &view) {
  AddressMap map = thread.mapOf(view);
  if (!map.has(Coordinate::Channel))
    return isPresent(piece);
  return isBelow(piece, map.countColumns(thread.headGroup,
                                         thread.signature.options.width));
}

Int TeamAccess::both(Int first, Int second) {
  Int &known = conjunctions[{first, second}];
  return known ? known : known = first & second;
}

/// One piece stores a value that several share.
Int TeamAccess::startsGroup(unsigned piece, const View &view) {
  const Piece &own = batch.pieces[piece];
  if (view.groupSize != team.columns)
    return (own.column.lane % view.groupSize).isZero();
  return team.lane.isZero() & own.leads;
}

/// Where it can be false, a batch has one vector.
Int TeamAccess::canUseVectors() const {
  if (thread.isRegular || thread.schedule.hasOnePath)
    return emit.boolean(true);
  if (!thread.schedule.testsAlignment)
    return whole.front();
  // Without a tail or long rows, only misalignment makes a launch irregular.
  if (!thread.schedule.hasTail && !thread.takesWholeRows())
    return emit.boolean(false);
  return whole.front() & areVectorsAligned(thread);
}

Int TeamAccess::takesVector(const Transfer &transfer) const {
  return thread.schedule.hasOnePath &&
                 thread.mapOf(*transfer.view).has(Coordinate::Channel)
             ? isWhole(transfer.piece)
             : emit.boolean(true);
}

/// Null if the view has no tensor for this group of heads.
Value TeamAccess::locate(const Transfer &transfer, Int element,
                         unsigned skipped) const {
  if (thread.mapOf(*transfer.view).tensorOf(thread.headGroup).name.empty())
    return {};
  Piece piece = batch.pieces[transfer.piece];
  if (element) {
    piece.column.lane = piece.column.lane + element;
    piece.start.lane = piece.start.lane + element;
  }
  return addresses.locate(*transfer.view, transfer.access, piece, transfer.axis,
                          skipped);
}

unsigned TeamAccess::getAlignment(const Transfer &transfer, Int element) const {
  return element ? byteSize(transfer.view->type)
                 : simt::getAlignment(thread, *transfer.view, batch);
}

void TeamAccess::forEachCondition(
    Transfers transfers, Int element,
    function_ref<void(Int, ArrayRef<size_t>)> body) {
  llvm::MapVector<Value, SmallVector<size_t>> members;
  for (auto [index, transfer] : llvm::enumerate(transfers))
    members[transfer.condition].push_back(index);
  for (const auto &[condition, indices] : members) {
    Int left = batch.pieces[transfers[indices.front()].piece].left;
    body(element && left ? emit.wrap(condition) & element.isSignedBelow(left)
                         : emit.wrap(condition),
         indices);
  }
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

Value TeamAccess::getFallback(const Transfer &transfer,
                              unsigned columns) const {
  const View &view = *transfer.view;
  VectorType type = getStoredType(thread, view, columns);
  Tensor numbers(view.type, {view.parts()}, view.fallback);
  unsigned step = thread.mapOf(view).channels.columnStep();
  SmallVector<APInt> elements;
  for (unsigned index : llvm::seq<unsigned>(type.getNumElements()))
    elements.emplace_back(type.getElementTypeBitWidth(),
                          numbers.getBits(transfer.access + index % step));
  return arith::ConstantOp::create(emit,
                                   DenseElementsAttr::get(type, elements));
}

TeamAccess::Values TeamAccess::loadEach(Transfers transfers, Int element) {
  unsigned columns = element ? 1 : batch.length;
  Values results(transfers.size());
  // Outside the branches, the pieces share their address arithmetic.
  auto pointers = llvm::map_to_vector(transfers, [&](const Transfer &transfer) {
    return locate(transfer, element);
  });
  forEachCondition(
      transfers, element, [&](Int condition, ArrayRef<size_t> indices) {
        auto forEach = [&](auto get) {
          return [&, get] {
            Values values;
            for (size_t index : indices)
              values.push_back(get(transfers[index]));
            return values;
          };
        };
        auto pointerOf = [&](const Transfer &transfer) {
          return pointers[&transfer - transfers.data()];
        };
        auto load = [&](const Transfer &transfer) {
          return emit.load(getStoredType(thread, *transfer.view, columns),
                           pointerOf(transfer),
                           getAlignment(transfer, element));
        };
        bool isRare = transfers[indices.front()].rarelyFallsBack;
        auto fallBack = [&](const Transfer &transfer) -> Value {
          Type type = getStoredType(thread, *transfer.view, columns);
          if (!element && !transfer.mayFallBack)
            return emit.anything(type);
          // LLVM would write a bare constant before the branch.
          Value fallback = getFallback(transfer, columns);
          return isRare ? condition.select(emit.anything(type), fallback)
                        : fallback;
        };
        auto loadShort = [&] {
          SmallVector<VectorType> types;
          for (size_t index : indices)
            types.push_back(
                getStoredType(thread, *transfers[index].view, columns));
          return loadTail(thread, types, forEach(pointerOf)());
        };
        auto loadPresent = [&] {
          return emit.choose(takesVector(transfers[indices.front()]),
                             forEach(load), loadShort, /*isUsuallyTrue=*/true);
        };
        Values loaded =
            emit.choose(condition, loadPresent, forEach(fallBack), isRare);
        for (auto [index, value] : llvm::zip_equal(indices, loaded))
          results[index] = value;
      });
  return results;
}

/// Each trip shifts a column in at the top, so that no index is a variable.
Value TeamAccess::loadByElement(const Transfer &transfer) {
  Value fallback = getFallback(transfer, batch.length);
  Value start = asInteger(emit, fallback);
  unsigned bits = start.getType().getIntOrFloatBitWidth(),
           step = bits / batch.length;
  Values all = emit.loop(
      emit.constant(32, batch.length), start,
      [&](Int element, ValueRange before) {
        Int column = asInteger(emit, loadEach(transfer, element).front());
        return Values{emit.wrap(before.front()) >> step | column.resize(bits)
                                                              << (bits - step)};
      });
  return asVector(emit, all.front(), fallback.getType());
}

/// Heads share what has no heads of its own.
TeamAccess::Key TeamAccess::keyOf(lw::LoadOp op, unsigned piece,
                                  int64_t axis) const {
  AddressMap map = thread.mapOf(op.getView());
  if (!map.has(Coordinate::Head))
    piece -= piece % team.heads.size();
  return {&op.getView(), op.getPart() % countAccesses(map), piece, axis};
}

Value TeamAccess::getLoaded(lw::LoadOp op, unsigned piece) const {
  return decodePart(
      thread, op.getView(), op.getPart(), batch.pieces[piece],
      [&](int64_t axis) { return loadedVectors.at(keyOf(op, piece, axis)); });
}

void TeamAccess::load(ArrayRef<lw::LoadOp> loads) {
  SmallVector<Transfer> singles, vectors;
  DenseMap<const View *, Int> inRange;
  // Tables come last, since they wait for their positions.
  for (bool tables : {false, true}) {
    for (lw::LoadOp op : loads) {
      const View &view = op.getView();
      AddressMap map = thread.mapOf(view);
      if (map.lookup.has_value() != tables)
        continue;
      Int &isInRange = inRange[&view];
      if (tables && !isInRange)
        isInRange = addresses.isInRange(view);
      for (unsigned piece : llvm::seq<unsigned>(batch.pieces.size())) {
        Int condition = tables ? both(isCovered(piece, view), isInRange)
                               : isCovered(piece, view);
        for (int64_t axis : getAxes(map))
          if (auto key = keyOf(op, piece, axis);
              loadedVectors.try_emplace(key).second)
            (map.has(Coordinate::Channel) ? vectors : singles)
                .push_back({.view = &view,
                            .access = std::get<1>(key),
                            .piece = piece,
                            .axis = axis,
                            .condition = condition,
                            .mayFallBack = Value(condition) != isPresent(piece),
                            .rarelyFallsBack =
                                tables && Value(condition) == isInRange});
      }
    }
  }

  Values values = loadEach(singles);
  if (!vectors.empty())
    values.append(emit.choose(
        canUseVectors(), [&] { return loadEach(vectors); },
        [&] {
          return llvm::map_to_vector(vectors, [&](const Transfer &each) {
            return loadByElement(each);
          });
        },
        /*isUsuallyTrue=*/true));
  for (auto [transfer, value] :
       llvm::zip_equal(llvm::concat<Transfer>(singles, vectors), values))
    loadedVectors[{transfer.view, transfer.access, transfer.piece,
                   transfer.axis}] = value;
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// What was loaded, if the access stores just that. Else null.
Value TeamAccess::findCopied(const View &view, unsigned access,
                             unsigned piece) const {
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
  auto found = loadedVectors.find({source, access, piece, 0});
  bool isAlike = source->indexing == Indexing::Element &&
                 source->type == view.type && source->access == view.access &&
                 view.type != ElementType::Bool;
  return isAlike && found != loadedVectors.end() ? found->second : Value();
}

Value TeamAccess::encode(const Transfer &transfer) const {
  if (transfer.encoded)
    return transfer.encoded;
  return encodeAccess(thread, *transfer.view, transfer.parts, transfer.access);
}

void TeamAccess::storeEach(Transfers transfers,
                           function_ref<Value(size_t)> getStored, Int element) {
  // Outside the branches, the pieces share their address arithmetic. But a page
  // is found by a division, whose divisor may be 0 if no slot is in range.
  auto pointers = llvm::map_to_vector(transfers, [&](const Transfer &transfer) {
    return transfer.view->scatter.empty() ? locate(transfer, element) : Value();
  });
  auto write = [&](const Transfer &transfer, Value stored, Value pointer) {
    int length = lengthOf(stored);
    int run = transfer.view->chunk > 0
                  ? std::min<int>(transfer.view->chunk, length)
                  : length;
    for (int start = 0; start < length; start += run)
      emit.store(run == length ? stored
                               : emit.shuffle(stored, stored, run,
                                              [&](int i) { return start + i; }),
                 pointer ? pointer : locate(transfer, element, start),
                 getAlignment(transfer, element));
  };
  forEachCondition(
      transfers, element, [&](Int condition, ArrayRef<size_t> indices) {
        emit.when(condition, [&] {
          for (size_t index : indices) {
            const Transfer &transfer = transfers[index];
            Value stored = getStored(index), pointer = pointers[index];
            emit.usually(
                takesVector(transfer),
                [&] { write(transfer, stored, pointer); },
                [&] {
                  storeTail(thread, transfer.view->type, stored,
                            pointer ? pointer : locate(transfer, element));
                });
          }
        });
      });
}

/// Each trip stores the first column, and moves the others up. The columns of
/// a packed byte each store all of it, with zero for one past the end.
void TeamAccess::storeByElement(Transfer transfer) {
  int packing = packingOf(transfer.view->type);
  if (Value &value = transfer.parts.front().value; packing > 1)
    value = fillPastEnd(emit, batch.pieces[transfer.piece], value,
                        emit.floatLike(value, 0));
  Value encoded = encode(transfer);
  Value start = asInteger(
      emit, emit.shuffle(encoded, encoded, lengthOf(encoded) * packing,
                         [&](int i) { return i / packing; }));
  unsigned step = start.getType().getIntOrFloatBitWidth() / batch.length;
  emit.loop(emit.constant(32, batch.length), start,
            [&](Int element, ValueRange rest) {
              Int columns = emit.wrap(rest.front());
              storeEach(
                  transfer,
                  [&](size_t) {
                    return asVector(emit, columns.resize(step),
                                    encoded.getType());
                  },
                  element);
              return Values{columns >> step};
            });
}

void TeamAccess::store(ArrayRef<PieceBody> bodies) {
  Int isRowWritten = addresses.isRowWritten(), isSlotInRange;
  SmallVector<Transfer> singles, vectors;
  for (auto [piece, body] : llvm::enumerate(bodies)) {
    for (const auto &[index, parts] : body.getStoredParts()) {
      const View &view = thread.signature.views[index];
      AddressMap map = thread.mapOf(view);
      if (map.tensorOf(thread.headGroup).name.empty())
        continue;
      Int condition = both(isCovered(piece, view), isRowWritten);
      if (map.isScattered()) {
        isSlotInRange =
            isSlotInRange ? isSlotInRange : addresses.isInRange(view);
        condition = both(condition, isSlotInRange);
      }
      if (!map.has(Coordinate::Channel))
        singles.push_back({&view, 0, unsigned(piece), 0,
                           condition & startsGroup(piece, view), parts});
      else
        for (unsigned access : llvm::seq(countAccesses(map)))
          vectors.push_back(
              {&view, access, unsigned(piece), 0, condition, parts});
    }
  }
  // Encoded first, values take fewer registers, and equal stores share the
  // work. But a vector of bytes would be taken apart at each branch.
  for (Transfer &transfer : vectors) {
    transfer.encoded =
        findCopied(*transfer.view, transfer.access, transfer.piece);
    if (byteSize(transfer.view->type) > 1)
      transfer.encoded = encode(transfer);
  }
  auto storeWhole = [&](Transfers transfers) {
    storeEach(transfers,
              [&](size_t index) { return encode(transfers[index]); });
  };
  if (!vectors.empty())
    emit.usually(
        canUseVectors(), [&] { storeWhole(vectors); },
        [&] {
          for (const Transfer &each : vectors)
            storeByElement(each);
        });
  storeWhole(singles);
}
