#include "builders/linalg/ElementTracer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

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

/// For dialects that are not worth a dependency.
static bool isNamed(Operation *op, StringRef name) {
  return op->getName().getStringRef() == name;
}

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

/// `position` is in `from`, and `op` has `from` on one side, `to` on the other.
static Position moveAcross(Operation *op, const Position &position, Value from,
                           Value to) {
  return isa<tensor::CastOp, memref::CastOp>(op)
             ? position
             : reassociate(position, shapeOf(from), shapeOf(to));
}

static InFlightDiagnostic refuseAfterReshape(Operation *op) {
  return op->emitOpError("cannot be compiled: a later reshape cuts across the "
                         "dimensions that it treats differently");
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

namespace {
/// What a slice takes of one dimension. A dynamic size is all of it.
struct Span {
  int64_t offset, size, stride;
  bool isDropped = false;
};
} // namespace

/// The index in a dimension of `extent`, for the index in the span.
static std::optional<Index> widen(Index index, Span span, int64_t extent) {
  if (span.offset == 0 && span.stride == 1 && span.size == extent)
    return index;
  if (span.offset < 0 || span.size < 1 || extent <= span.size ||
      extent % span.size != 0)
    return std::nullopt;
  int64_t parts = extent / span.size;
  if (span.stride == 1 && span.offset % span.size == 0 && span.offset < extent)
    index.insert(index.begin(),
                 {.extent = parts, .fixed = span.offset / span.size});
  else if (span.stride == parts && span.offset < parts)
    index.push_back({.extent = parts, .fixed = span.offset});
  else
    return std::nullopt;
  return index;
}

static SmallVector<Span> spansOf(OffsetSizeAndStrideOpInterface slice,
                                 const llvm::SmallBitVector &dropped) {
  SmallVector<Span> spans;
  for (auto [dim, size] : llvm::enumerate(slice.getMixedSizes())) {
    auto dynamic = dyn_cast<Value>(size);
    bool isWhole = dynamic && dynamic.getDefiningOp<ShapedDimOpInterface>();
    auto number = [](OpFoldResult value) {
      return getConstantIntValue(value).value_or(-1);
    };
    spans.push_back({number(slice.getMixedOffsets()[dim]),
                     isWhole ? ShapedType::kDynamic : number(size),
                     number(slice.getMixedStrides()[dim]), dropped[dim]});
  }
  return spans;
}

static SmallVector<Span> spansOf(Operation *op) {
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return spansOf(slice, slice.getDroppedDims());
  if (auto subview = dyn_cast<memref::SubViewOp>(op))
    return spansOf(subview, subview.getDroppedDims());
  SmallVector<Span> spans;
  DenseIntElementsAttr starts;
  if (matchPattern(op->getOperand(1), m_Constant(&starts)))
    for (auto [start, size] : llvm::zip(starts, shapeOf(op->getResult(0))))
      spans.push_back({start.getSExtValue(), size, 1});
  return spans;
}

static FailureOr<Element> sourceOfSlice(Operation *op, const Element &element) {
  if (element.position.size() != shapeOf(element.value).size())
    return refuseAfterReshape(op);
  Element source = {op->getOperand(0), {}, element.reader};
  auto kept = element.position.begin();
  for (auto [span, extent] : llvm::zip(spansOf(op), shapeOf(source.value)))
    if (auto index = widen(span.isDropped ? Index() : *kept++, span, extent))
      source.position.push_back(*index);
  if (source.position.size() != shapeOf(source.value).size())
    return op->emitOpError("cannot be compiled: a slice must take whole rows, "
                           "and half or every second element of each");
  return source;
}

//===----------------------------------------------------------------------===//
// Linalg ops
//===----------------------------------------------------------------------===//

/// The scalar that `op` yields for `position` of `destination`.
static FailureOr<Element> yieldedBy(LinalgOp op, OpOperand &destination,
                                    const Position &position) {
  if (!op.isAllParallelLoops())
    return op->emitOpError("cannot be compiled: it has a reduction loop");
  Value yielded = op.getMatchingYieldValue(&destination)->get();
  AffineMap map = op.getMatchingIndexingMap(&destination);
  if (map.isIdentity())
    return ElementTracer::operandOf({{}, position}, yielded);
  if (position.size() != map.getNumResults())
    return refuseAfterReshape(op);

  Position loops(map.getNumDims());
  SmallVector<int64_t> unwritten = op.getStaticLoopRanges();
  bool writesAll = map.isProjectedPermutation(/*allowZeroInResults=*/true);
  for (auto [expr, index] : llvm::zip_equal(map.getResults(), position)) {
    if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
      loops[loop.getPosition()] = index;
      unwritten[loop.getPosition()] = 1;
    } else {
      writesAll &= index.empty();
    }
  }
  if (!writesAll || llvm::any_of(unwritten, [](int64_t n) { return n != 1; }))
    return op->emitOpError(
        "cannot be compiled: it must write each element of its output once");
  return ElementTracer::operandOf({{}, loops}, yielded);
}

/// The element of an operand that `op` reads in the iteration `loops`.
static FailureOr<Element> readBy(LinalgOp op, BlockArgument argument,
                                 const Position &loops) {
  OpOperand *operand = op.getMatchingOpOperand(argument);
  AffineMap map = op.getMatchingIndexingMap(operand);
  Element source = {operand->get(), {}, op};
  if (failed(verifyShape(source.value)))
    return failure();
  if (map.isIdentity()) {
    source.position = loops;
    return source;
  }
  for (auto [expr, extent] :
       llvm::zip(map.getResults(), shapeOf(source.value))) {
    Index &index = source.position.emplace_back();
    if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
      if (loops.size() != map.getNumDims())
        return refuseAfterReshape(op);
      index = loops[loop.getPosition()];
      continue;
    }
    auto constant = dyn_cast<AffineConstantExpr>(expr);
    if (!constant || constant.getValue() < 0 ||
        constant.getValue() >= std::max<int64_t>(extent, 1))
      return op->emitOpError("cannot be compiled: each result of an indexing "
                             "map must be a loop or a constant in range");
    if (extent > 1)
      index = {{.extent = extent, .fixed = constant.getValue()}};
  }
  return source;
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
  Operation *origin = root.getDefiningOp();
  if (origin && !isa<memref::AllocOp, memref::AllocaOp>(origin))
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
    position = moveAcross(op, position, op->getOperand(0), op->getResult(0));
  }

  if (auto copy = dyn_cast<memref::CopyOp>(destination.getOwner()))
    return Element{copy.getSource(), position, copy};
  return yieldedBy(cast<LinalgOp>(destination.getOwner()), destination,
                   position);
}

//===----------------------------------------------------------------------===//
// One step back
//===----------------------------------------------------------------------===//

Element ElementTracer::operandOf(const Element &result, Value operand) {
  bool varies = isa<ShapedType>(operand.getType()) ||
                isa<LinalgOp>(operand.getParentBlock()->getParentOp());
  return {operand, varies ? result.position : Position()};
}

FailureOr<Element> ElementTracer::sourceOf(const Element &element) const {
  const auto &[value, position, reader] = element;
  if (isWritten(value))
    return lastWritten(element);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto owner = dyn_cast<LinalgOp>(argument.getOwner()->getParentOp());
    return owner ? readBy(owner, argument, position) : Element();
  }

  Operation *op = value.getDefiningOp();
  if (auto linalgOp = dyn_cast<LinalgOp>(op))
    return yieldedBy(
        linalgOp, *linalgOp.getTiedOpOperand(cast<OpResult>(value)), position);
  if (isRunTimeBroadcast(op))
    return Element{cast<scf::IfOp>(op).elseYield().getOperand(
                       cast<OpResult>(value).getResultNumber()),
                   position, reader};
  if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op) ||
      op->getNumOperands() == 0)
    return Element();

  Value source = op->getOperand(0);
  if (failed(verifyShape(source)))
    return failure();
  if (isReassociation(op))
    return Element{source, moveAcross(op, position, value, source), reader};
  // tosa-to-linalg leaves reshapes and slices to another pass.
  if (isa<tensor::ReshapeOp>(op) || isNamed(op, "tosa.reshape"))
    return Element{source, regroup(position, shapeOf(source))};
  if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(op) ||
      isNamed(op, "tosa.slice"))
    return sourceOfSlice(op, element);
  bool isOneValue =
      llvm::all_of(shapeOf(source), [](int64_t n) { return n == 1; });
  if (isa<tensor::SplatOp>(op) || (isa<tensor::ExtractOp>(op) && isOneValue) ||
      (isa<tensor::FromElementsOp>(op) && op->getNumOperands() == 1))
    return Element{source, Position(shapeOf(source).size())};
  return Element();
}
