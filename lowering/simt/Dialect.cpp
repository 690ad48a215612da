#include "lowering/simt/Dialect.h"
#include "runtime/Schedule.h"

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

LogicalResult ExchangeOp::verify() {
  if (!llvm::has_single_bit(getDistance()) || getDistance() >= waveThreads)
    return emitOpError("must cross 1, 2, 4, 8 or 16 threads");
  return success();
}
