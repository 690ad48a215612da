#include "targets/tensix/dialect/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::sfpu;

#include "targets/tensix/dialect/Dialect.cpp.inc"
#include "targets/tensix/dialect/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "targets/tensix/dialect/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "targets/tensix/dialect/Ops.cpp.inc"

void SfpuDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "targets/tensix/dialect/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "targets/tensix/dialect/Ops.cpp.inc"
      >();
}

std::optional<uint32_t> sfpu::constantBits(Value lanes) {
  auto splat = lanes.getDefiningOp<SplatOp>();
  APInt integer;
  APFloat number(0.0F);
  if (splat && matchPattern(splat.getScalar(), m_ConstantInt(&integer)))
    return integer.getZExtValue();
  if (splat && matchPattern(splat.getScalar(), m_ConstantFloat(&number)))
    return number.bitcastToAPInt().getZExtValue();
  return std::nullopt;
}

static LogicalResult verifyConditions(Operation *op, ValueRange conditions) {
  if (conditions.size() > kMaxConditions)
    return op->emitOpError("takes at most ") << kMaxConditions << " conditions";
  for (Value condition : conditions)
    if (!condition.getDefiningOp<TestOp>())
      return op->emitOpError("takes conditions from sfpu.test only");
  return success();
}

LogicalResult StoreOp::verify() {
  return verifyConditions(*this, getConditions());
}

LogicalResult SelectOp::verify() {
  if (getConditions().empty())
    return emitOpError("needs a condition");
  return verifyConditions(*this, getConditions());
}

LogicalResult LutOp::verify() {
  if (getTable().size() != 3 && getTable().size() != 6)
    return emitOpError("needs a table of three or six words");
  return success();
}
