#include "lowering/simt/ShortVectors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

Value simt::fillPastEnd(ThreadBuilder &emit, const Piece &piece, Value vector,
                        Value filler) {
  unsigned length = lengthOf(vector);
  Value places = arith::ConstantOp::create(
      emit, emit.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(length))));
  return emit.wrap(places)
      .isSignedBelow(piece.left)
      .select(vector, emit.spread(filler, length));
}

Int simt::asInteger(ThreadBuilder &emit, Value vector) {
  unsigned bits =
      lengthOf(vector) * getElementTypeOrSelf(vector).getIntOrFloatBitWidth();
  return emit.wrap(
      emit.extract(emit.reinterpret(vector, emit.getIntegerType(bits)), 0));
}

Value simt::asVector(ThreadBuilder &emit, Value integer, Type like) {
  return emit.reinterpret(emit.assemble(integer), getElementTypeOrSelf(like));
}

/// All threads agree on it, so a loop over the tail needs no masks.
static Int countTail(const Thread &thread) {
  return thread.getWidth().resize(32) % thread.schedule.vectorColumns;
}

static unsigned bitsOf(Value integer) {
  return integer.getType().getIntOrFloatBitWidth();
}

/// Each trip shifts a column in at the bottom, so that no index is a variable.
Values simt::loadTail(const Thread &thread, ArrayRef<VectorType> types,
                      ValueRange pointers) {
  ThreadBuilder &emit = thread.emit;
  Int count = countTail(thread);
  Values start;
  for (VectorType type : types)
    start.push_back(emit.constant(
        type.getNumElements() * type.getElementTypeBitWidth(), 0));
  Values all = emit.loop(count, start, [&](Int trip, ValueRange before) {
    Values next;
    for (auto [later, pointer, type] :
         llvm::zip_equal(before, pointers, types)) {
      unsigned step = bitsOf(later) / thread.schedule.vectorColumns;
      Value column =
          emit.load(emit.getIntegerType(step),
                    emit.advance(pointer, (count - 1 - trip) * (step / 8)),
                    type.getElementTypeBitWidth() / 8);
      next.push_back(emit.wrap(later) << step |
                     emit.wrap(column).resize(bitsOf(later)));
    }
    return next;
  });
  for (auto [loaded, type] : llvm::zip_equal(all, types))
    loaded = asVector(emit, loaded, type);
  return all;
}

/// A last byte that holds one column gets zero for the other.
void simt::storeTail(const Thread &thread, ElementType type, Value vector,
                     Value pointer) {
  ThreadBuilder &emit = thread.emit;
  Int count = countTail(thread), start = asInteger(emit, vector);
  unsigned packing = packingOf(type),
           columnBits = bitsOf(start) / thread.schedule.vectorColumns,
           step = columnBits * packing;
  if (packing > 1)
    start = start &
            ((start.like(1) << (count * columnBits).resize(bitsOf(start))) - 1);
  emit.loop(
      count.divideUp(packing), Value(start), [&](Int trip, ValueRange rest) {
        Int columns = emit.wrap(rest.front());
        emit.store(columns.resize(step),
                   emit.advance(pointer, trip * (step / 8)), byteSize(type));
        return Values{columns >> step};
      });
}
