#include "lowering/simt/Views.h"

#include <set>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;
using enum ArgumentKind;

static std::set<int64_t> getAxes(const AddressMap &map) {
  if (!map.lookup || map.lookup->axes.empty())
    return {0};
  return {map.lookup->axes.begin(), map.lookup->axes.end()};
}

static Int mapRow(Int row, ArrayRef<RowTerm> terms) {
  Int mapped = row.like(0);
  for (RowTerm term : terms)
    mapped = mapped * term.extent + row / term.divisor % term.extent;
  return mapped;
}

Int ViewAccess::loadPositions() {
  Int allInside;
  for (const View &table : thread.signature.views) {
    AddressMap map = thread.mapOf(table);
    if (!map.lookup)
      continue;
    const View &view = *thread.signature.findView(map.lookup->indices);
    unsigned size = byteSize(view.type);
    for (int64_t axis : getAxes(map)) {
      Int block = thread.row.block + thread.get(RowStride, view.name) * axis;
      Value pointer = emit.advance(thread.get(Data, view.name), block * size);
      Value position =
          emit.load(emit.getIntegerType(8 * size),
                    emit.advance(pointer, thread.row.lane * size), size);
      if (view.type == ElementType::I32)
        position = arith::ExtSIOp::create(emit, emit.getI64Type(), position);
      positions[axis] = emit.wrap(position);
      // As an unsigned number, a negative position is too large as well.
      Int isInside = positions[axis].isBelow(thread.get(TableRows, table.name));
      allInside = allInside ? allInside & isInside : isInside;
    }
  }
  return allInside;
}

Value ViewAccess::locateIn(const std::string &tensor, const View &view,
                           Index column, int64_t axis) {
  unsigned size = byteSize(view.type);
  Index bytes = {column.block * size, column.lane * size};
  Value data = thread.get(Data, tensor);
  auto at = [&](Index offset) {
    return emit.advance(emit.advance(data, offset.block), offset.lane);
  };
  AddressMap map = thread.mapOf(view);
  const Dimension *rows = map.find(Stride::Row);
  if (!rows)
    return at(bytes);

  Int stride = thread.get(RowStride, tensor) * size;
  if (rows->coordinate == Coordinate::Lookup)
    return emit.advance(at(bytes), positions.at(axis) * stride);
  if (!rows->digits.empty())
    return emit.advance(at(bytes),
                        mapRow(thread.row.whole(), rows->digits) * stride);
  // The launch rule gives a block one row unless the stride fits 24 bits.
  return at({bytes.block + thread.row.block * stride,
             bytes.lane + thread.row.lane * (stride.resize(32) & 0xffffff)});
}

Value ViewAccess::locateInHead(const View &view, Index column, Int head) {
  SmallVector<Value, 2> rows, strides;
  for (const TensorSlice &group : thread.mapOf(view).tensors) {
    rows.push_back(locateIn(
        group.name, view, {column.block + group.firstChannel, column.lane}, 0));
    strides.push_back(thread.get(HeadStride, group.name) * byteSize(view.type));
  }
  auto pick = [&](ArrayRef<Value> values) {
    return values.size() == 1
               ? emit.wrap(values[0])
               : thread.inFirstGroup.select(values[0], values[1]);
  };
  return emit.advance(pick(rows), head.resize(64) * pick(strides));
}

Value ViewAccess::locate(const View &view, unsigned part, const Piece &piece,
                         int64_t axis) {
  unsigned size = byteSize(view.type);
  AddressMap map = thread.mapOf(view);
  unsigned step = map.has(Coordinate::Channel) ? map.channels.columnStep() : 0;
  Index column = {piece.column.block * step, piece.column.lane * step};
  Int partStart = thread.getWidth() * (map.channels.interleaved ? 0 : part);
  // A constant added last becomes the instruction's own offset.
  if (thread.signature.options.width == 0)
    column.block = column.block + std::exchange(partStart, partStart.like(0));

  Value pointer = map.has(Coordinate::Head)
                      ? locateInHead(view, column, piece.head)
                      : locateIn(view.name, view, column, axis);
  return emit.advance(pointer, partStart * size);
}

/// Which of a piece's columns take their position from `axis`. The answers for
/// 32 columns are the bits of a constant.
Int ViewAccess::usesAxis(const Lookup &lookup, int64_t axis, Index column) {
  SmallVector<uint32_t> words(llvm::divideCeil(lookup.axes.size(), 32));
  for (auto [index, columnAxis] : llvm::enumerate(lookup.axes))
    words[index / 32] |= uint32_t{columnAxis == axis} << index % 32;
  Int start = column.whole().resize(32);
  Int word = start.like(words.front());
  for (unsigned index : llvm::seq<unsigned>(1, words.size()))
    word = start.isBelow(32 * index).select(word, word.like(words[index]));
  auto bits = llvm::map_to_vector(llvm::seq<int32_t>(batch.length),
                                  [](int32_t i) { return 1 << i; });
  Value masks = arith::ConstantOp::create(emit, emit.getI32VectorAttr(bits));
  return ((word >> (start & 31)) & emit.wrap(masks)).isNonZero();
}

unsigned ViewAccess::getAlignment(const View &view) const {
  return batch.isAligned
             ? thread.schedule.accessBytes(thread.mapOf(view), view.type)
             : byteSize(view.type);
}

Value ViewAccess::load(const View &view, unsigned part, const Piece &piece) {
  AddressMap map = thread.mapOf(view);
  bool isAdjacent = map.channels.interleaved;
  unsigned length =
      map.has(Coordinate::Channel) ? batch.length << isAdjacent : 1;
  auto type =
      VectorType::get(length, emit.getIntegerType(8 * byteSize(view.type)));
  Value result;
  for (int64_t axis : getAxes(map)) {
    Value stored =
        emit.load(type, locate(view, part, piece, axis), getAlignment(view));
    Value value = decode(emit, emit.wrap(stored), view.type);
    if (isAdjacent)
      value = emit.shuffle(value, value, batch.length,
                           [&](int i) { return 2 * i + part; });
    if (result)
      value = usesAxis(*map.lookup, axis, piece.column).select(value, result);
    result = value;
  }
  return result;
}

void ViewAccess::store(const View &view, ArrayRef<StoredPart> parts,
                       const Piece &piece) {
  auto encodePart = [&](const StoredPart &part) {
    return encode(emit, part.value, view.type, part.rounding);
  };
  auto write = [&](Value stored, unsigned part) {
    emit.store(stored, locate(view, part, piece), getAlignment(view));
  };
  if (!thread.mapOf(view).channels.interleaved) {
    for (auto [index, part] : llvm::enumerate(parts))
      write(encodePart(part), index);
  } else if (parts[0].rounding == parts[1].rounding) {
    // Chips convert neighbours in pairs, so interleave first.
    Value both = emit.interleave(parts[0].value, parts[1].value);
    write(encodePart({both, parts[0].rounding}), 0);
  } else {
    write(emit.interleave(encodePart(parts[0]), encodePart(parts[1])), 0);
  }
}

Int simt::areVectorsAligned(const Thread &thread) {
  ThreadBuilder &emit = thread.emit;
  // For each alignment, all that must be a multiple of it.
  std::map<unsigned, Int> combined;
  for (const View &view : thread.signature.views) {
    AddressMap map = thread.mapOf(view);
    if (!map.has(Coordinate::Channel))
      continue;
    auto require = [&](Int value, unsigned scale) {
      Int &all = combined[thread.schedule.accessBytes(map, view.type)];
      Int bytes = value.resize(32) * scale;
      all = all ? all | bytes : bytes;
    };
    unsigned size = byteSize(view.type);
    for (const TensorSlice &tensor : map.tensors) {
      require(emit.getAddress(thread.get(Data, tensor.name)), 1);
      if (map.has(Stride::Row))
        require(thread.get(RowStride, tensor.name), size);
      if (map.has(Stride::Head))
        require(thread.get(HeadStride, tensor.name), size);
    }
    if (map.channels.parts > 1 && !map.channels.interleaved)
      require(thread.getWidth(), size);
  }
  Int excess = emit.constant(32, 0);
  for (auto [alignment, all] : combined)
    excess = excess | (all & (alignment - 1));
  return excess.isZero();
}
