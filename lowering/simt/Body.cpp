// Copies a kernel's scalar body onto vectors of columns.

#include "lowering/simt/Dialect.h"
#include "lowering/simt/Views.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static Rounding getRounding(Value value) {
  return value.getDefiningOp<lw::CleanNaNOp>() ? Rounding::NearestWithCleanNaN
                                               : Rounding::Nearest;
}

namespace {
/// The body, for one piece. A value that the whole launch shares stays a
/// scalar, one that a row shares is a vector of one element, and either is
/// spread where it meets a longer one.
class PieceBody {
public:
  PieceBody(const Thread &thread, const Batch &batch, unsigned index)
      : thread(thread), emit(thread.emit), kernel(thread.kernel), batch(batch),
        index(index) {}

  void load(ViewAccess &access, bool tables) {
    for (auto op : kernel.getOps<lw::LoadOp>())
      if (const View &view = op.getView();
          thread.mapOf(view).has(Coordinate::Lookup) == tables)
        values.map(op.getResult(),
                   access.load(view, op.getPart(), batch.pieces[index]));
  }

  void compute() {
    for (Operation &op : kernel.getOps()) {
      emit.setLoc(op.getLoc());
      if (!isa<lw::LoadOp, lw::StoreOp>(op))
        values.map(op.getResult(0), lower(&op));
    }
    emit.setLoc(kernel.getLoc());
  }

  void store(ViewAccess &access) {
    std::map<unsigned, SmallVector<StoredPart, 2>> partsByView;
    for (auto op : kernel.getOps<lw::StoreOp>()) {
      auto &parts = partsByView[*kernel.findViewIndex(op.getViewName())];
      parts.resize(op.getView().parts());
      parts[op.getPart()] = {
          emit.spread(values.lookup(op.getValue()), batch.length),
          op.getTruncate() ? Rounding::Truncate : getRounding(op.getValue())};
    }
    for (const auto &[view, parts] : partsByView)
      access.store(kernel.getView(view), parts, batch.pieces[index]);
  }

private:
  Value getVectorOperand(Operation *op) {
    return emit.spread(values.lookup(op->getOperand(0)), 1);
  }

  Value lower(Operation *op) {
    auto native = [&](NativeFunction function) {
      return [this, function](Operation *call) -> Value {
        return NativeOp::create(emit, function, getVectorOperand(call));
      };
    };
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](lw::ScalarOp scalar) -> Value {
          return thread.get(ArgumentKind::Scalar, scalar.getScalarName());
        })
        .Case([&](lw::RandomOp random) {
          return emitRandomBits(thread, random, batch, index);
        })
        .Case([&](lw::RoundOp round) {
          Int stored = encode(emit, getVectorOperand(round), ElementType::BF16,
                              getRounding(round.getOperand()));
          return decode(emit, stored, ElementType::BF16);
        })
        .Case([&](lw::CleanNaNOp promise) {
          return values.lookup(promise.getOperand());
        })
        .Case<lw::NativeExp2Op>(native(NativeFunction::Exp2))
        .Case<lw::NativeRcpOp>(native(NativeFunction::Rcp))
        .Case<lw::NativeSqrtOp>(native(NativeFunction::Sqrt))
        .Default([&](Operation *other) { return cloneElementwise(other); });
  }

  Value cloneElementwise(Operation *op) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return values.lookup(value); });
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

  const Thread &thread;
  ThreadBuilder &emit;
  lw::KernelOp kernel;
  const Batch &batch;
  unsigned index;
  IRMapping values;
};
} // namespace

/// All loads come before all stores, so that they are in flight together and
/// running in place is safe. The first piece is stored last, so that it
/// replaces whatever its repeats stored.
void simt::emitBatch(const Thread &thread, const Batch &batch) {
  ViewAccess access(thread, batch);
  std::vector<PieceBody> bodies;
  bodies.reserve(batch.pieces.size());
  for (unsigned index : llvm::seq<unsigned>(batch.pieces.size()))
    bodies.emplace_back(thread, batch, index).load(access, /*tables=*/false);

  auto finish = [&] {
    for (PieceBody &body : bodies)
      body.load(access, /*tables=*/true);
    for (PieceBody &body : llvm::reverse(bodies)) {
      body.compute();
      body.store(access);
    }
  };
  if (Int areInside = access.loadPositions())
    thread.emit.when(areInside, finish);
  else
    finish();
}
