#include "builders/linalg/ElementTracer.h"

#include "builders/linalg/IndexFolder.h"
#include "builders/linalg/Loops.h"
#include "builders/linalg/Slices.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Reshapes and broadcasts
//===----------------------------------------------------------------------===//

static bool isReassociation(Operation *op) {
  return isa_and_nonnull<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, memref::CastOp,
                         memref::CollapseShapeOp, memref::ExpandShapeOp>(op);
}

static Value stripReassociations(Value value) {
  while (isReassociation(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// tosa-to-linalg leaves reshapes and slices to another pass.
bool importer::isReshape(Operation *op) {
  return isReassociation(op) || isa<tensor::ReshapeOp>(op) ||
         isNamed(op, "tosa.reshape");
}

Position importer::moveAcross(Operation *op, const Position &position,
                              Value to) {
  return TypeSwitch<Operation *, Position>(op)
      .Case<tensor::CastOp, memref::CastOp>([&](auto) { return position; })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
            memref::CollapseShapeOp, memref::ExpandShapeOp>([&](auto reshape) {
        return reassociate(position, shapeOf(to),
                           reshape.getReassociationIndices());
      })
      .Default([&](Operation *) { return regroup(position, shapeOf(to)); });
}

static bool comparesSizes(Value condition) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  return compare && compare.getPredicate() == arith::CmpIPredicate::eq &&
         compare.getLhs().getType().isIndex();
}

/// The tensor whose elements `op` yields unchanged; null if it computes.
static Value copiedBy(LinalgOp op) {
  Operation *yield = op.getBlock()->getTerminator();
  if (yield->getNumOperands() != 1)
    return {};
  // linalg-inline-scalar-operands turns an input of one element into this.
  if (auto extract = yield->getOperand(0).getDefiningOp<tensor::ExtractOp>())
    return extract.getTensor();
  return llvm::equal(yield->getOperands(), op.getRegionInputArgs())
             ? op->getOperand(0)
             : Value();
}

/// What `value` is a copy of, through the copies in `block`.
static Value originalOf(Value value, Block &block) {
  value = stripReassociations(value);
  for (LinalgOp op : llvm::reverse(block.getOps<LinalgOp>())) {
    Value source = copiedBy(op);
    if (!source)
      return {};
    Value copy = op->getNumResults() ? op->getResult(0) : op.getDpsInits()[0];
    if (stripReassociations(copy) == value)
      value = stripReassociations(source);
  }
  return value;
}

/// tosa-to-linalg stretches each dynamic dimension that turns out to be 1:
///
///   scf.if (dim == 1) { yield copy of x, stretched } else { yield x }
///
/// A kernel's views agree in their sizes, so this is x. Canonicalization joins
/// the branches of several operands.
static bool isRunTimeBroadcast(Operation *op) {
  auto branch = dyn_cast_or_null<scf::IfOp>(op);
  if (!branch || branch.getNumResults() == 0 ||
      !comparesSizes(branch.getCondition()) ||
      !matchPattern(branch.getCondition().getDefiningOp()->getOperand(1),
                    m_One()) ||
      !llvm::all_of(*branch.elseBlock(),
                    [](Operation &op) { return isMemoryEffectFree(&op); }))
    return false;
  return llvm::all_of_zip(branch.thenYield().getOperands(),
                          branch.elseYield().getOperands(),
                          [&](Value stretched, Value plain) {
                            return originalOf(stretched, *branch.thenBlock()) ==
                                   stripReassociations(plain);
                          });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

FailureOr<ElementTracer> ElementTracer::analyze(Block &body) {
  ElementTracer tracer;
  for (Operation &op : body)
    if (failed(tracer.record(&op)))
      return failure();
  return tracer;
}

LogicalResult ElementTracer::record(Operation *op) {
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return recordWrite(copy.getTargetMutable());
  if (auto linalgOp = dyn_cast<LinalgOp>(op)) {
    for (Operation &inner : *linalgOp.getBlock())
      if (!isMemoryEffectFree(&inner))
        return inner.emitOpError("cannot be compiled in a kernel");
    for (OpOperand &init : linalgOp.getDpsInitsMutable())
      if (isa<BaseMemRefType>(init.get().getType()) &&
          failed(recordWrite(init)))
        return failure();
    return success();
  }
  // That sizes agree is a kernel's precondition too.
  bool assertsSizes =
      isNamed(op, "cf.assert") && comparesSizes(op->getOperand(0));
  if (isMemoryEffectFree(op) || assertsSizes || isRunTimeBroadcast(op) ||
      isa<memref::AllocOp, memref::AllocaOp, memref::DeallocOp>(op))
    return success();
  return op->emitOpError("cannot be compiled in a kernel");
}

LogicalResult ElementTracer::recordWrite(OpOperand &destination) {
  Value root = stripReassociations(destination.get());
  Operation *maker = root.getDefiningOp();
  if (maker && !isa<memref::AllocOp, memref::AllocaOp>(maker))
    return destination.getOwner()->emitOpError(
        "cannot be compiled: it must write the whole of an argument or an "
        "allocation");
  writes[root].push_back(&destination);
  return success();
}

FailureOr<Element> ElementTracer::lastWritten(const Element &element) const {
  ArrayRef<OpOperand *> all = writes.find(element.value)->second;
  const auto *after = llvm::partition_point(all, [&](OpOperand *write) {
    return write->getOwner()->isBeforeInBlock(element.reader);
  });
  if (after == all.begin())
    return Element();
  OpOperand &destination = **std::prev(after);

  SmallVector<Operation *> reshapes;
  for (Value view = destination.get(); view != element.value;
       view = reshapes.back()->getOperand(0))
    reshapes.push_back(view.getDefiningOp());
  Position position = element.position;
  for (Operation *op : llvm::reverse(reshapes)) {
    if (failed(verifyShape(op->getResult(0))))
      return failure();
    position = moveAcross(op, position, op->getResult(0));
  }

  if (auto copy = dyn_cast<memref::CopyOp>(destination.getOwner()))
    return Element{copy.getSource(), position, copy};
  return yieldedBy(cast<LinalgOp>(destination.getOwner()), destination,
                   position);
}

//===----------------------------------------------------------------------===//
// One step back
//===----------------------------------------------------------------------===//

/// The arm of a select or an if that the loops' indices choose, if they do.
static Element chosenArm(const Element &element) {
  Operation *op = element.value.getDefiningOp();
  std::optional<int64_t> holds =
      foldToConstant(op->getOperand(0), element.position);
  if (!holds || !op->getParentOfType<LinalgOp>())
    return {};
  if (isa<arith::SelectOp>(op))
    return element.of(op->getOperand(*holds ? 1 : 2));
  return element.of(
      op->getRegion(*holds ? 0 : 1)
          .front()
          .getTerminator()
          ->getOperand(cast<OpResult>(element.value).getResultNumber()));
}

static FailureOr<Element> extractedBy(tensor::ExtractOp op,
                                      const Position &loops) {
  Element source = {op.getTensor()};
  for (auto [value, extent] :
       llvm::zip_equal(op.getIndices(), shapeOf(source.value))) {
    std::optional<IndexSum> sum =
        extent == 1 ? IndexSum() : foldIndex(value, loops);
    std::optional<Index> index = sum ? sum->toIndex(extent) : std::nullopt;
    if (!index)
      return op.emitOpError("cannot be compiled: it must read its own element, "
                            "or the partner of that in a row of pairs");
    source.position.push_back(*index);
  }
  return source;
}

FailureOr<Element> ElementTracer::sourceOf(const Element &element) const {
  const auto &[value, position, reader] = element;
  if (isWritten(value))
    return lastWritten(element);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto owner = dyn_cast<LinalgOp>(argument.getOwner()->getParentOp());
    if (!owner)
      return Element();
    OpOperand *operand = owner.getMatchingOpOperand(argument);
    if (owner.isDpsInit(operand) && !owner.isAllParallelLoops())
      return owner->emitOpError("cannot be compiled: a term of its reduction "
                                "depends on the terms before it");
    return readBy(owner, *operand, position);
  }

  Operation *op = value.getDefiningOp();
  if (auto linalgOp = dyn_cast<LinalgOp>(op))
    return yieldedBy(
        linalgOp, *linalgOp.getTiedOpOperand(cast<OpResult>(value)), position);
  if (isRunTimeBroadcast(op))
    return Element{cast<scf::IfOp>(op).elseYield().getOperand(
                       cast<OpResult>(value).getResultNumber()),
                   position, reader};
  if (isa<arith::SelectOp, scf::IfOp>(op))
    return chosenArm(element);
  if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op) ||
      op->getNumOperands() == 0)
    return Element();

  Value source = op->getOperand(0);
  if (failed(verifyShape(source)))
    return failure();
  if (op == origin) {
    Position apart = outputPosition(shapeOf(source));
    if (position == moveAcross(op, apart, value))
      return Element{source, apart, reader};
  }
  if (isReshape(op))
    return Element{source, moveAcross(op, position, source), reader};
  if (isSlicing(op))
    return sourceAcrossSlicing(element);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return extractedBy(extract, position);
  if (isa<tensor::SplatOp>(op) ||
      (isa<tensor::FromElementsOp>(op) && op->getNumOperands() == 1))
    return Element{source};
  return Element();
}
