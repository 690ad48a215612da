// What makes a kernel valid. Back ends rely on all of it.

#include "ir/Diagnostics.h"
#include "ir/FunctionFacts.h"
#include "ir/Levels.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringMap.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

static bool isBodyOp(Operation *op) {
  using namespace arith;
  using namespace math;
  // No integer multiply: Wormhole has none.
  return findFacts(op) ||
         isa<LoadOp, StoreOp, ScalarOp, RandomOp, ReduceOp, ColumnOp, CoversOp,
             DetachOp, TolerateOp, lw::RoundOp>(op) ||
         isa<ConstantOp, AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, MinimumFOp,
             MaximumFOp, MinNumFOp, MaxNumFOp, CmpFOp, CmpIOp, SelectOp, AddIOp,
             SubIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRUIOp, ShRSIOp, BitcastOp,
             SIToFPOp, FPToSIOp>(op) ||
         isa<FmaOp, AbsFOp, CopySignOp>(op);
}

static bool takesBooleans(Operation *op) {
  return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp,
             StoreOp>(op);
}

static bool hasRelaxedSemantics(Operation *op) {
  auto fastMath = dyn_cast<arith::ArithFastMathInterface>(op);
  auto overflow = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return (fastMath && fastMath.getFastMathFlagsAttr().getValue() !=
                          arith::FastMathFlags::none) ||
         (overflow &&
          (overflow.hasNoSignedWrap() || overflow.hasNoUnsignedWrap()));
}

LogicalResult lw::verifyBodyOp(Operation *op) {
  if (!isBodyOp(op))
    return op->emitOpError("cannot be compiled in a kernel");
  for (Type type : llvm::concat<Type>(SmallVector<Type>(op->getOperandTypes()),
                                      SmallVector<Type>(op->getResultTypes())))
    if (!type.isF32() && !type.isSignlessInteger(32) &&
        !type.isSignlessInteger(1))
      return op->emitOpError("has type ")
             << type << ", but a body computes in f32, i32 and i1";
  auto isBoolean = [](Type type) { return type.isInteger(1); };
  if ((!takesBooleans(op) && llvm::any_of(op->getOperandTypes(), isBoolean)) ||
      (isa<arith::FPToSIOp>(op) && isBoolean(op->getResult(0).getType())))
    return op->emitOpError("cannot work on i1; use arith.select");
  if (hasRelaxedSemantics(op))
    return op->emitOpError("cannot have fast-math or overflow flags");
  APInt amount;
  if (isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op) &&
      !(matchPattern(op->getOperand(1), m_ConstantInt(&amount)) &&
        amount.ult(32)))
    return op->emitOpError("must shift by a constant from 0 to 31");
  return success();
}

static LogicalResult verifyAccess(Operation *op, StringRef name, unsigned part,
                                  Type type) {
  auto kernel = cast<KernelOp>(op->getParentOp());
  std::optional<unsigned> index = kernel.findViewIndex(name);
  if (!index)
    return op->emitOpError("names '") << name << "', which is not a view";
  const View &view = kernel.getView(*index);
  if (part >= view.parts())
    return op->emitOpError("names part ")
           << part << " of a view that has " << view.parts();
  Type expected = getBodyType(op->getContext(), view.type);
  if (type != expected)
    return op->emitOpError("must have type ") << expected << " for this view";
  return success();
}

LogicalResult LoadOp::verify() {
  if (failed(verifyAccess(*this, getViewName(), getPart(), getType())))
    return failure();
  if (!getView().isRead() || getView().holdsIndices())
    return emitOpError("cannot read an output or a view of indices");
  return success();
}

LogicalResult StoreOp::verify() {
  if (failed(
          verifyAccess(*this, getViewName(), getPart(), getValue().getType())))
    return failure();
  if (!getView().isWritten())
    return emitOpError("cannot write an input");
  if (getTruncate() && getView().type != ElementType::BF16)
    return emitOpError("can only truncate to bf16");
  return success();
}

static bool hasHeads(KernelOp kernel) {
  return llvm::any_of(
      kernel.getViews().getAsRange<ViewAttr>(),
      [](ViewAttr view) { return !view.getValue().heads.empty(); });
}

LogicalResult RandomOp::verify() {
  if (hasHeads(getParentOp()))
    return emitOpError("cannot be used in a kernel with heads");
  return success();
}

LogicalResult ReduceOp::verify() {
  auto [kind, columns] = getScope();
  if (kind == Scope::Kind::Group ? columns < 2 || columns > maxGroupSize
                                 : columns != 0)
    return emitOpError("takes a size only for a group, from 2 to ")
           << maxGroupSize;
  if (hasHeads(getParentOp()) !=
      (kind == Scope::Kind::Head || kind == Scope::Kind::Heads))
    return emitOpError("goes over a head in a kernel with heads, or over all "
                       "of them, and over a row or a group in any other");
  if (getRunning() && getCombiner() != Combiner::Add)
    return emitOpError("can only be running if it is a sum");
  return success();
}

LogicalResult CoversOp::verify() {
  if (!getParentOp().findViewIndex(getViewName()))
    return emitOpError("names '") << getViewName() << "', which is not a view";
  return success();
}

LogicalResult TolerateOp::verify() {
  float error = getError().convertToFloat();
  if (std::isnan(error) || error < 0 || error > 0x1p-8)
    return emitOpError("must allow an error from 0 to 2^-8");
  return success();
}

static LogicalResult verifyStores(KernelOp kernel, const Signature &signature) {
  DenseSet<std::pair<StringRef, unsigned>> stored;
  Levels levels(kernel);
  for (StoreOp store : kernel.getOps<StoreOp>()) {
    if (!stored.insert({store.getViewName(), store.getPart()}).second)
      return store.emitOpError("writes a part that is already written");
    int64_t needed = levelOf(store.getView());
    if (std::gcd(needed, levels.of(store.getValue())) != needed)
      return store.emitOpError("has a value that varies within an element of '")
             << store.getViewName() << "'; reduce it first";
  }
  for (const View &view : signature.views)
    for (unsigned part : llvm::seq(view.isWritten() ? view.parts() : 0))
      if (!stored.contains({view.name, part}))
        return kernel.emitOpError("never stores part ")
               << part << " of '" << view.name << "'";
  return success();
}

static LogicalResult verifyScalars(KernelOp kernel) {
  llvm::StringMap<ScalarOp> first;
  for (ScalarOp op : kernel.getOps<ScalarOp>()) {
    ScalarOp other = first.try_emplace(op.getScalarName(), op).first->second;
    if (other.getProperties() != op.getProperties() ||
        other.getType() != op.getType())
      return op.emitOpError("differs from an earlier one of the same name");
  }
  return success();
}

/// Joined heads are one row, in which nothing is shared by just one of them.
static LogicalResult verifyJoinedHeads(KernelOp kernel) {
  for (ReduceOp op : kernel.getOps<ReduceOp>())
    if (op.getScope() != Scope::heads())
      return op.emitOpError("must go over all heads, as another one does");
  for (StoreOp op : kernel.getOps<StoreOp>())
    if (kernel.findViewIndex(op.getViewName()) && levelOf(op.getView()) != 1)
      return op.emitOpError("cannot write a value for each head in a kernel "
                            "that reduces over all heads");
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  Signature signature = getSignature();
  if (failed(report(getLoc(), validate(signature))) ||
      failed(verifyScalars(*this)) ||
      (signature.joinsHeads && failed(verifyJoinedHeads(*this))))
    return failure();
  // Once there is a target, its passes bring ops of their own.
  if (getTarget(*this))
    return success();
  for (Operation &op : *getBody())
    if (failed(verifyBodyOp(&op)))
      return failure();
  return verifyStores(*this, signature);
}
