#include "lowering/simt/Body.h"

#include "lowering/simt/Dialect.h"
#include "lowering/simt/FarAngles.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static Rounding getRounding(Value value) {
  return value.getDefiningOp<lw::CleanNaNOp>() ? Rounding::NearestWithCleanNaN
                                               : Rounding::Nearest;
}

void PieceBody::compute(Operation *op) {
  Location before = emit.getLoc();
  emit.setLoc(op->getLoc());
  bind(op->getResult(0), lower(op));
  emit.setLoc(before);
}

std::map<unsigned, SmallVector<StoredPart, 2>>
PieceBody::getStoredParts(ArrayRef<Operation *> stores) const {
  lw::KernelOp kernel = thread.kernel;
  std::map<unsigned, SmallVector<StoredPart, 2>> partsByView;
  for (auto op : llvm::map_range(stores, llvm::CastTo<lw::StoreOp>)) {
    const IndexMap &map = thread.layout.firstOf(op.getViewName());
    if (thread.layout.isSum(map))
      continue;
    bool hasColumns = map.has(Source::Channel);
    auto &parts = partsByView[*kernel.findViewIndex(op.getViewName())];
    parts.resize(op.getView().parts());
    parts[op.getPart()] = {
        emit.spread(lookUp(op.getValue()),
                    hasColumns ? thread.schedule.vectorColumns : 1),
        op.getTruncate() ? Rounding::Truncate : getRounding(op.getValue())};
  }
  return partsByView;
}

Value PieceBody::getVectorOperand(Operation *op) {
  return emit.spread(lookUp(op->getOperand(0)), 1);
}

Value PieceBody::lower(Operation *op) {
  auto native = [&](NativeFunction function) {
    return [this, function](Operation *call) -> Value {
      return NativeOp::create(emit, function, getVectorOperand(call));
    };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](lw::RoundOp round) {
        Int stored = encode(emit, getVectorOperand(round), ElementType::BF16,
                            getRounding(round.getOperand()));
        return decode(emit, stored, ElementType::BF16);
      })
      .Case(
          [&](lw::CleanNaNOp promise) { return lookUp(promise.getOperand()); })
      .Case([&](lw::FarAngleOp far) {
        return emitFarAngle(emit, lookUp(far.getX()), lookUp(far.getNear()),
                            far.getCosine());
      })
      .Case<lw::NativeExp2Op>(native(NativeFunction::Exp2))
      .Case<lw::NativeRcpOp>(native(NativeFunction::Rcp))
      .Case<lw::NativeSqrtOp>(native(NativeFunction::Sqrt))
      .Default([&](Operation *other) { return cloneElementwise(other); });
}

Value PieceBody::cloneElementwise(Operation *op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return lookUp(value); });
  unsigned length = 0;
  for (Value operand : operands)
    if (isa<VectorType>(operand.getType()))
      length = std::max(length, lengthOf(operand));
  Type type = op->getResult(0).getType();
  if (length > 0) {
    type = VectorType::get(length, type);
    for (Value &operand : operands)
      operand = emit.spread(operand, length);
  }
  return mlir::clone(emit, op, type, operands)->getResult(0);
}
