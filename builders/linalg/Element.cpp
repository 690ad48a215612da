#include "builders/linalg/Element.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

Element Element::of(Value operand) const {
  bool varies = isa<ShapedType>(operand.getType()) ||
                operand.getParentRegion()->getParentOfType<linalg::LinalgOp>();
  return {operand, varies ? position : Position()};
}

ArrayRef<int64_t> importer::shapeOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? type.getShape() : ArrayRef<int64_t>();
}

LogicalResult importer::verifyShape(Value value) {
  Type type = value.getType();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (isa<ShapedType>(type) && !isa<MemRefType>(type) &&
      (!tensor || tensor.getEncoding()))
    return emitError(value.getLoc(), "cannot compile a value of type ")
           << type << ": it must be a ranked, dense tensor or memref";
  double elements = 1;
  for (int64_t extent : shapeOf(value))
    elements *= ShapedType::isDynamic(extent) ? 1 : extent;
  if (elements < 1 || elements > 0x1p40 || shapeOf(value).size() > 16)
    return emitError(value.getLoc(), "cannot compile a value of type ")
           << type
           << ": a shape has at most 16 dimensions, and from 1 to 2^40 "
              "elements";
  return success();
}

InFlightDiagnostic importer::refuseAfterReshape(Operation *op) {
  return op->emitOpError("cannot be compiled: a later reshape cuts across the "
                         "dimensions that it treats differently");
}
