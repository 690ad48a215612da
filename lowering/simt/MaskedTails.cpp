// AVX2 masks only whole words. So the narrow elements that can lie after the
// last whole word go one by one as well, whether they do lie there or not.

#include "lowering/simt/MaskedTails.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static constexpr unsigned wordBytes = 4;

static Int maskWords(ThreadBuilder &emit, VectorType type, Int count) {
  unsigned size = type.getElementTypeBitWidth() / 8;
  return emit.countUp(type.getNumElements() * size / wordBytes)
      .isSignedBelow(count * size / wordBytes);
}

static SmallVector<Int> listLastElements(unsigned size, Int count) {
  SmallVector<Int> places;
  for (unsigned back = 1; back < wordBytes / size; ++back)
    places.push_back(count.max(back) - back);
  return places;
}

Value simt::loadFirstElements(ThreadBuilder &emit, VectorType type,
                              Value pointer, Int count) {
  unsigned size = type.getElementTypeBitWidth() / 8;
  Int mask = maskWords(emit, type, count);
  Value zeros = emit.spread(emit.constant(32, 0), lengthOf(mask));
  Value vector = emit.reinterpret(
      LLVM::MaskedLoadOp::create(emit, zeros.getType(), pointer, mask, zeros,
                                 emit.getI32IntegerAttr(1), UnitAttr()),
      type.getElementType());
  Int lanes = emit.countUp(type.getNumElements()).resize(8 * size);
  for (Int place : listLastElements(size, count)) {
    Value element = emit.load(type.getElementType(),
                              emit.advance(pointer, place * size), size);
    vector = (lanes ^ place.resize(8 * size))
                 .isZero()
                 .select(emit.spread(element, lengthOf(vector)), vector);
  }
  return vector;
}

void simt::storeFirstElements(ThreadBuilder &emit, Value vector, Value pointer,
                              Int count) {
  auto type = cast<VectorType>(vector.getType());
  unsigned size = type.getElementTypeBitWidth() / 8;
  LLVM::MaskedStoreOp::create(emit, emit.reinterpret(vector, emit.getI32Type()),
                              pointer, maskWords(emit, type, count), 1);
  for (Int place : listLastElements(size, count))
    emit.store(LLVM::ExtractElementOp::create(emit, vector, Value(place)),
               emit.advance(pointer, place * size), size);
}
