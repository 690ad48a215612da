#include "builders/linalg/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;
using linalg::LinalgOp;

/// A matmul or a convolution has no input that spans all of its loops.
static bool reducesOneTensor(LinalgOp op) {
  return op.getNumReductionLoops() == 1 &&
         !isa<linalg::ContractionOpInterface>(*op) &&
         llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           return op.getMatchingIndexingMap(input).isPermutation();
         });
}

bool importer::mayBeOverRows(LinalgOp op) {
  return op.isAllParallelLoops() || reducesOneTensor(op);
}

std::optional<Reduction> Reduction::endingIn(Value value) {
  using namespace arith;
  Operation *combiner = value.getDefiningOp();
  if (!isa_and_nonnull<AddFOp, MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp>(
          combiner) ||
      !value.hasOneUse())
    return std::nullopt;
  auto op = dyn_cast<LinalgOp>(combiner->getParentOp());
  OpOperand &use = *value.use_begin();
  if (!op || use.getOwner() != op.getBlock()->getTerminator() ||
      !reducesOneTensor(op))
    return std::nullopt;
  OpOperand *start = op.getDpsInitOperand(use.getOperandNumber());
  Value total = op.getMatchingBlockArgument(start);
  if (!llvm::is_contained(combiner->getOperands(), total))
    return std::nullopt;
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  return Reduction{op,
                   combiner,
                   combiner->getOperand(combiner->getOperand(0) == total),
                   start,
                   loops.front(),
                   op.getStaticLoopRanges()[loops.front()]};
}

FailureOr<Element> importer::yieldedBy(LinalgOp op, OpOperand &destination,
                                       const Position &position) {
  Value yielded = op.getMatchingYieldValue(&destination)->get();
  std::optional<Reduction> reduction = Reduction::endingIn(yielded);
  if (!op.isAllParallelLoops() && !reduction)
    return op->emitOpError("cannot be compiled: it has a reduction loop, and "
                           "is no sum, maximum or minimum of rows of floats");
  AffineMap map = op.getMatchingIndexingMap(&destination);
  if (map.isIdentity() && !reduction)
    return Element{{}, position}.of(yielded);
  if (isFlat(position, map.getNumResults()))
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
  if (reduction) {
    writesAll &= !map.isFunctionOfDim(reduction->loop);
    unwritten[reduction->loop] = 1;
  }
  if (!writesAll || llvm::any_of(unwritten, [](int64_t n) { return n != 1; }))
    return op->emitOpError(
        "cannot be compiled: it must write each element of its output once");
  return Element{{}, loops}.of(yielded);
}

FailureOr<Element> importer::readBy(LinalgOp op, OpOperand &operand,
                                    const Position &loops) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  Element source = {operand.get(), {}, op};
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
      if (isFlat(loops, map.getNumDims()))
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
