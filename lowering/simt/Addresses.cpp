#include "lowering/simt/Addresses.h"

#include "lowering/simt/Dialect.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;
using enum ArgumentKind;

std::set<int64_t> simt::getAxes(const AddressMap &map) {
  if (!map.lookup || map.lookup->axes.empty())
    return {0};
  return {map.lookup->axes.begin(), map.lookup->axes.end()};
}

Int simt::loadIndex(const Thread &thread, const View &view, Index index) {
  ThreadBuilder &emit = thread.emit;
  unsigned size = byteSize(view.type);
  if (view.batched)
    index.block =
        index.block + thread.batch * thread.get(BatchStride, view.name);
  Value pointer = emit.advance(thread.get(Data, view.name), index.block * size);
  Value value = emit.load(emit.getIntegerType(8 * size),
                          emit.advance(pointer, index.lane * size), size);
  if (view.type == ElementType::I32)
    value = arith::ExtSIOp::create(emit, emit.getI64Type(), value);
  return emit.wrap(value);
}

void Addresses::loadIndices() {
  for (const View &table : thread.signature.views) {
    AddressMap map = thread.mapOf(table);
    if (!map.lookup)
      continue;
    const View &view = *thread.signature.findView(map.lookup->indices);
    for (int64_t axis : getAxes(map))
      positions[axis] =
          loadIndex(thread, view,
                    {thread.row.block + thread.get(RowStride, view.name) * axis,
                     thread.row.lane});
  }
  bool scatters = llvm::any_of(thread.signature.views, [&](const View &view) {
    return !view.scatter.empty() &&
           !thread.mapOf(view).tensorOf(thread.headGroup).name.empty();
  });
  if (!scatters)
    return;
  const View &slots = *thread.signature.findView(Indexing::Slot);
  using Values = ThreadBuilder::Values;
  slot = emit.wrap(emit.choose(
      thread.row.isBelow(thread.get(Length, slots.name)),
      [&] { return Values{loadIndex(thread, slots, thread.row)}; },
      [&] { return Values{emit.constant(64, -1)}; })[0]);
}

/// As an unsigned number, a negative index is too large as well.
Int Addresses::isInRange(const View &view) const {
  AddressMap map = thread.mapOf(view);
  if (map.isScattered())
    return slot.isBelow(thread.get(Pages) * thread.get(PageSize));
  Int isInside = emit.boolean(true);
  if (map.lookup)
    for (int64_t axis : getAxes(map))
      isInside = isInside &
                 positions.at(axis).isBelow(thread.get(TableRows, view.name));
  return isInside;
}

Int Addresses::isRowWritten() const {
  Int isWritten = emit.boolean(true);
  for (const View &view : thread.signature.views)
    if (auto lookup = thread.mapOf(view).lookup; lookup && lookup->skipsRow)
      isWritten = isWritten & isInRange(view);
  return isWritten;
}

static Int mapRow(Int row, ArrayRef<RowTerm> terms) {
  Int mapped = row.like(0);
  for (RowTerm term : terms)
    mapped = mapped * term.extent + row / term.divisor % term.extent;
  return mapped;
}

Value Addresses::locateIn(const std::string &tensor, const View &view,
                          Index channel, int64_t axis) const {
  AddressMap map = thread.mapOf(view);
  unsigned size = byteSize(view.type);
  auto bytesOf = [&](Stride stride) {
    return thread.get(argumentKindOf(stride), tensor) * size;
  };
  Value data = thread.get(Data, tensor);
  if (map.has(Stride::Batch))
    data = emit.advance(data, thread.batch * bytesOf(Stride::Batch));
  if (map.has(Stride::Group)) {
    Int place = channel.whole();
    int64_t run = std::max<int64_t>(map.chunk, 1);
    data = emit.advance(data, place / run * bytesOf(Stride::Group));
    channel = {place.like(0), (place % run).resize(32)};
  }
  Index bytes = {channel.block * size, channel.lane * size};
  auto at = [&](Index offset) {
    return emit.advance(emit.advance(data, offset.block), offset.lane);
  };
  const Dimension *rows = map.find(Stride::Row);
  if (!rows)
    return at(bytes);
  Int stride = bytesOf(Stride::Row);
  if (map.isScattered()) {
    Int pageSize = thread.get(PageSize).resize(32);
    Int page = slot.resize(32).apply<arith::DivUIOp>(pageSize);
    Int place = slot.resize(32) - page * pageSize;
    return emit.advance(at(bytes), page.resize(64) * bytesOf(Stride::Page) +
                                       place.resize(64) * stride);
  }
  if (rows->coordinate == Coordinate::Lookup)
    return emit.advance(at(bytes), positions.at(axis) * stride);
  if (!rows->digits.empty())
    return emit.advance(at(bytes),
                        mapRow(thread.row.whole(), rows->digits) * stride);
  bytes.block = bytes.block + thread.row.block * stride;
  // A team's size must not depend on the strides, so any block may have several
  // rows. Otherwise the launch rule gives it one unless the stride fits 24
  // bits.
  if (!thread.schedule.hasTeams())
    return at({bytes.block,
               bytes.lane + thread.row.lane * (stride.resize(32) & 0xffffff)});
  data =
      emit.advance(emit.advance(data, bytes.block),
                   emit.wrap(StepsOp::create(emit, thread.row.lane, stride)));
  return emit.advance(data, bytes.lane);
}

Value Addresses::locateInHead(const View &view, Index channel, Int head) const {
  AddressMap map = thread.mapOf(view);
  ArrayRef<TensorSlice> groups = map.tensors;
  if (!thread.inFirstGroup)
    groups = groups.slice(thread.headGroup, 1);
  SmallVector<Value, 2> rows, strides;
  for (const TensorSlice &group : groups) {
    rows.push_back(locateIn(group.name, view,
                            {channel.block + group.firstChannel, channel.lane},
                            0));
    if (!map.has(Stride::Head))
      return rows.front();
    strides.push_back(thread.get(HeadStride, group.name) * byteSize(view.type));
  }
  auto pick = [&](ArrayRef<Value> values) {
    return values.size() == 1
               ? emit.wrap(values[0])
               : thread.inFirstGroup.select(values[0], values[1]);
  };
  Int stride = pick(strides);
  return emit.advance(pick(rows),
                      thread.schedule.hasTeams()
                          ? emit.wrap(StepsOp::create(emit, head, stride))
                          : head.resize(64) * stride);
}

/// AddressMap::channelOf, for a column that only the thread knows.
Int Addresses::findChannel(const AddressMap &map, Int column,
                           unsigned part) const {
  const Channels &channels = map.channels;
  int64_t width = thread.signature.options.width;
  int64_t first = map.tensorOf(thread.headGroup).firstChannel;
  int64_t rest = map.countColumns(thread.headGroup, width) - width;
  Int own = column * channels.columnStep() +
            (first + part * channels.partStep(width));
  if (rest == 0)
    return own;
  Int other =
      (column - width) * channels.columnStep() + part * channels.partStep(rest);
  other = other.isBelow(first).select(other, other + channels.count(width));
  return column.isBelow(width).select(own, other);
}

Index Addresses::findGroup(const AddressMap &map, const Piece &piece) const {
  if (map.groupSize == 0)
    return {emit.constant(64, 0), emit.constant(32, 0)};
  if (map.groupSize == thread.schedule.spanColumns)
    return piece.span;
  return {piece.column.block / map.groupSize,
          piece.column.lane / map.groupSize};
}

Value Addresses::locate(const View &view, unsigned part, const Piece &piece,
                        int64_t axis, unsigned skipped) const {
  AddressMap map = thread.mapOf(view);
  int64_t width = thread.signature.options.width;
  if (map.has(Coordinate::Group))
    return locateIn(view.name, view, findGroup(map, piece), axis);
  if (map.chunk > 0 || map.countColumns(thread.headGroup, width) > width) {
    Int first = emit.constant(64, -map.tensorOf(thread.headGroup).firstChannel);
    return locateInHead(
        view, {first, findChannel(map, piece.column.lane, part) + skipped},
        piece.head);
  }
  unsigned step = map.has(Coordinate::Channel) ? map.channels.columnStep() : 0;
  unsigned packing = packingOf(view.type);
  Index column = piece.passed ? piece.start : piece.column;
  Index channel = {column.block * step / packing, column.lane * step / packing};
  Int partStart = thread.getWidth() * (map.channels.interleaved ? 0 : part);
  // A constant added last becomes the instruction's own offset.
  if (width == 0)
    channel.block = channel.block + std::exchange(partStart, partStart.like(0));
  Value pointer = map.isGrouped() ? locateInHead(view, channel, piece.head)
                                  : locateIn(view.name, view, channel, axis);
  if (piece.passed)
    partStart = partStart + piece.passed * step / packing;
  return emit.advance(pointer, partStart * byteSize(view.type));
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
      if (tensor.name.empty())
        continue;
      require(emit.getAddress(thread.get(Data, tensor.name)), 1);
      for (const Dimension &dimension : map.dimensions)
        if (dimension.stride != Stride::One)
          require(thread.get(argumentKindOf(dimension.stride), tensor.name),
                  size);
    }
    if (map.channels.parts > 1 && !map.channels.interleaved)
      require(thread.getWidth(), size);
  }
  Int excess = emit.constant(32, 0);
  for (auto [alignment, all] : combined)
    excess = excess | (all & (alignment - 1));
  return excess.isZero();
}
