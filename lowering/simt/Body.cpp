#include "lowering/simt/Body.h"

#include "lowering/simt/Addresses.h"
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
PieceBody::getStoredParts() const {
  lw::KernelOp kernel = thread.kernel;
  std::map<unsigned, SmallVector<StoredPart, 2>> partsByView;
  for (auto op : kernel.getOps<lw::StoreOp>()) {
    bool hasColumns = thread.mapOf(op.getView()).has(Coordinate::Channel);
    auto &parts = partsByView[*kernel.findViewIndex(op.getViewName())];
    parts.resize(op.getView().parts());
    parts[op.getPart()] = {
        emit.spread(lookUp(op.getValue()), hasColumns ? batch.length : 1),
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
      .Case([&](lw::RandomOp random) {
        return emitRandomBits(thread, random, batch, index);
      })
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

/// All loads come before all stores, so that they are in flight together and
/// running in place is safe. The first piece is stored last, so that it
/// replaces whatever its repeats stored.
void simt::emitBatch(const Thread &thread, const Batch &batch) {
  ThreadBuilder &emit = thread.emit;
  lw::KernelOp kernel = thread.kernel;
  Addresses addresses(thread);
  std::vector<PieceBody> bodies;
  bodies.reserve(batch.pieces.size());
  for (unsigned index : llvm::seq<unsigned>(batch.pieces.size()))
    bodies.emplace_back(thread, batch, index);

  auto load = [&](bool tables) {
    for (auto [body, piece] : llvm::zip_equal(bodies, batch.pieces))
      for (auto op : kernel.getOps<lw::LoadOp>())
        if (const View &view = op.getView();
            thread.mapOf(view).has(Coordinate::Lookup) == tables)
          body.bind(
              op,
              decodePart(thread, view, op.getPart(), piece, [&](int64_t axis) {
                return emit.load(
                    getStoredType(thread, view, batch.length),
                    addresses.locate(view, op.getPart(), piece, axis),
                    getAlignment(thread, view, batch));
              }));
  };
  auto finish = [&](PieceBody &body, const Piece &piece) {
    for (Operation &op : kernel.getOps())
      if (!isa<lw::StoreOp>(op) && !body.lookUp(op.getResult(0)))
        body.compute(&op);
    for (const auto &[index, parts] : body.getStoredParts()) {
      const View &view = kernel.getView(index);
      for (unsigned access : llvm::seq(countAccesses(thread.mapOf(view))))
        emit.store(encodeAccess(thread, view, parts, access),
                   addresses.locate(view, access, piece),
                   getAlignment(thread, view, batch));
    }
  };

  load(/*tables=*/false);
  addresses.loadIndices();
  emit.when(addresses.isRowWritten(), [&] {
    load(/*tables=*/true);
    for (size_t index = bodies.size(); index-- > 0;)
      finish(bodies[index], batch.pieces[index]);
  });
}
