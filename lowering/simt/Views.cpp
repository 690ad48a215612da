#include "lowering/simt/Views.h"

#include "lowering/simt/Addresses.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

VectorType simt::getStoredType(const Thread &thread, const View &view,
                               unsigned columns) {
  AddressMap map = thread.mapOf(view);
  unsigned length =
      map.has(Coordinate::Channel) ? columns * map.channels.columnStep() : 1;
  return VectorType::get(length,
                         thread.emit.getIntegerType(8 * byteSize(view.type)));
}

unsigned simt::getAlignment(const Thread &thread, const View &view,
                            const Batch &batch) {
  // A lone pair may start at an odd channel.
  return batch.isAligned && batch.length > 1
             ? thread.schedule.accessBytes(thread.mapOf(view), view.type)
             : byteSize(view.type);
}

/// Which of `length` columns take their position from `axis`. The answers for
/// 32 columns are the bits of a constant.
static Int usesAxis(ThreadBuilder &emit, const Lookup &lookup, int64_t axis,
                    Index column, unsigned length) {
  SmallVector<uint32_t> words(llvm::divideCeil(lookup.axes.size(), 32));
  for (auto [index, columnAxis] : llvm::enumerate(lookup.axes))
    words[index / 32] |= uint32_t{columnAxis == axis} << index % 32;
  Int start = column.whole().resize(32);
  Int word = start.like(words.front());
  for (unsigned index : llvm::seq<unsigned>(1, words.size()))
    word = start.isBelow(32 * index).select(word, word.like(words[index]));
  auto bits = llvm::map_to_vector(llvm::seq<int32_t>(length),
                                  [](int32_t i) { return 1 << i; });
  Value masks = arith::ConstantOp::create(emit, emit.getI32VectorAttr(bits));
  return ((word >> (start & 31)) & emit.wrap(masks)).isNonZero();
}

Value simt::decodePart(const Thread &thread, const View &view, unsigned part,
                       const Piece &piece,
                       function_ref<Value(int64_t axis)> load) {
  ThreadBuilder &emit = thread.emit;
  AddressMap map = thread.mapOf(view);
  Value result;
  for (int64_t axis : getAxes(map)) {
    Value value = decode(emit, emit.wrap(load(axis)), view.type);
    if (map.channels.interleaved)
      value = emit.shuffle(value, value, lengthOf(value) / 2,
                           [&](int i) { return 2 * i + part; });
    if (result)
      value = usesAxis(emit, *map.lookup, axis, piece.column, lengthOf(value))
                  .select(value, result);
    result = value;
  }
  return result;
}

Value simt::encodeAccess(const Thread &thread, const View &view,
                         ArrayRef<StoredPart> parts, unsigned access) {
  ThreadBuilder &emit = thread.emit;
  auto encodePart = [&](const StoredPart &part) {
    return encode(emit, part.value, view.type, part.rounding);
  };
  if (!thread.mapOf(view).channels.interleaved)
    return encodePart(parts[access]);
  // Chips convert neighbours in pairs, so interleave first.
  if (parts[0].rounding == parts[1].rounding)
    return encodePart(
        {emit.interleave(parts[0].value, parts[1].value), parts[0].rounding});
  return emit.interleave(encodePart(parts[0]), encodePart(parts[1]));
}
