#include "lowering/simt/Dialect.h"
#include "lanewise/runtime/Schedule.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

#include "lowering/simt/Dialect.cpp.inc"
#include "lowering/simt/Enums.cpp.inc"
#define GET_OP_CLASSES
#include "lowering/simt/Ops.cpp.inc"

void SimtDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "lowering/simt/Ops.cpp.inc"
      >();
}

LogicalResult NarrowOp::verify() {
  unsigned bits = 8 * byteSize(getFormat());
  if (getType().getElementTypeBitWidth() != bits)
    return emitOpError("must give ") << bits << " bits for each element";
  if (getType().getNumElements() * packingOf(getFormat()) !=
      getOperand().getType().getNumElements())
    return emitOpError("must hold as many values as its operand");
  return success();
}

SmallVector<Combiner> ReduceOp::listCombiners() {
  const std::vector<std::string> &names = namesOf(Combiner());
  SmallVector<Combiner> combiners;
  for (StringRef name : getCombiners().getAsValueRange<StringAttr>())
    if (auto found = llvm::find(names, name); found != names.end())
      combiners.push_back(static_cast<Combiner>(found - names.begin()));
  return combiners;
}

LogicalResult ReduceOp::verify() {
  if (getCombiners().size() != getPartials().size() ||
      listCombiners().size() != getPartials().size())
    return emitOpError("must have add, max or min for each value");
  return success();
}

LogicalResult ExchangeOp::verify() {
  if (!llvm::has_single_bit(getDistance()) || getDistance() >= waveThreads)
    return emitOpError("must cross 1, 2, 4, 8 or 16 threads");
  return success();
}

static LogicalResult verifyAccess(Operation *op, TypeRange vectors,
                                  size_t pointers, Value whole, Value count,
                                  unsigned columns,
                                  DenseBoolArrayAttr streams) {
  if (streams && streams.asArrayRef().size() != pointers)
    return op->emitOpError("must say of each pointer whether it streams");
  if (vectors.size() != pointers)
    return op->emitOpError("must have a pointer for each vector");
  if (bool(whole) != bool(count))
    return op->emitOpError("must have a count if it may not be whole");
  auto splitsIntoColumns = [&](Type type) {
    auto vector = cast<VectorType>(type);
    int64_t bits = vector.getNumElements() * vector.getElementTypeBitWidth();
    return columns > 1 && bits % (int64_t{4} * columns) == 0;
  };
  if (count && !llvm::all_of(vectors, splitsIntoColumns))
    return op->emitOpError("has a count, so each vector must divide into ")
           << columns << " columns, which must be at least two";
  return success();
}

LogicalResult LoadOp::verify() {
  return verifyAccess(*this, getResultTypes(), getPointers().size(), getWhole(),
                      getCount(), getColumns(), getStreamsAttr());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getValues().getTypes(), getPointers().size(),
                      getWhole(), getCount(), getColumns(), getStreamsAttr());
}
