#include "lanewise/lowering/simt/Dialect.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

#include "lanewise/lowering/simt/Dialect.cpp.inc"
#include "lanewise/lowering/simt/Enums.cpp.inc"
#define GET_OP_CLASSES
#include "lanewise/lowering/simt/Ops.cpp.inc"

void SimtDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "lanewise/lowering/simt/Ops.cpp.inc"
      >();
}

LogicalResult NarrowOp::verify() {
  unsigned bits = 8 * byteSize(getFormat());
  if (getType().getElementTypeBitWidth() != bits)
    return emitOpError("must give ") << bits << " bits for each element";
  return success();
}
