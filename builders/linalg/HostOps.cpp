#include "builders/linalg/HostOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

static bool isElementwiseOnTensors(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         isa<TensorType>(op->getResult(0).getType()) && isMemoryEffectFree(op);
}

Value importer::shapeSourceOf(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
      value = linalgOp.getTiedOpOperand(cast<OpResult>(value))->get();
    else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
      value = softmax.getInput();
    else if (isElementwiseOnTensors(op) && op->getNumOperands() > 0 &&
             isa<RankedTensorType>(op->getOperands().back().getType()))
      value = op->getOperands().back();
    else
      break;
  }
  return value;
}

/// A dimension of a tensor, or with no dimension a size that was computed.
using Size = std::pair<Value, std::optional<int64_t>>;

/// Two sizes with one origin are equal.
static Size originOf(Size size) {
  for (;;) {
    auto [value, dim] = size;
    if (dim) {
      size.first = shapeSourceOf(value);
      auto empty = size.first.getDefiningOp<tensor::EmptyOp>();
      if (!empty || !empty.getType().isDynamicDim(*dim))
        return size;
      size = {empty.getDynamicSize(*dim), std::nullopt};
      continue;
    }
    auto query = value.getDefiningOp<tensor::DimOp>();
    std::optional<int64_t> asked = query ? query.getConstantIndex() : dim;
    if (!asked || !query.getSource().getType().hasRank() || *asked < 0 ||
        *asked >= query.getSource().getType().getRank())
      return size;
    size = {query.getSource(), asked};
  }
}

// The importer takes dynamic sizes to agree wherever a kernel needs them to,
// and a launcher checks that. A call is not checked, so it must be certain.

static bool takesDynamicDimsWhole(OffsetSizeAndStrideOpInterface slice,
                                  Value whole) {
  return llvm::all_of(llvm::enumerate(slice.getMixedSizes()), [&](auto entry) {
    auto size = dyn_cast<Value>(entry.value());
    return !size ||
           originOf({size, std::nullopt}) == originOf({whole, entry.index()});
  });
}

static bool gathersOnlyFromItsInputs(linalg::LinalgOp op) {
  auto isLoopedOver = [&](Value tensor) {
    return llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
      return input->get() == tensor &&
             op.getMatchingIndexingMap(input).isIdentity();
    });
  };
  return !op->walk([&](tensor::ExtractOp extract) {
              return extract.getTensor().getType().hasStaticShape() ||
                             isLoopedOver(extract.getTensor())
                         ? WalkResult::advance()
                         : WalkResult::interrupt();
            }).wasInterrupted();
}

static OpKind classifyScalarOp(Operation &op) {
  if (isa<linalg::YieldOp, arith::ConstantOp, arith::ExtFOp>(op))
    return OpKind::Move;
  return isa<arith::TruncFOp>(op) ? OpKind::Narrowing : OpKind::Work;
}

OpKind importer::classify(Operation *op) {
  using namespace tensor;
  auto movesIf = [](bool holds) {
    return holds ? OpKind::Move : OpKind::Foreign;
  };
  if (Attribute constant; matchPattern(op, m_Constant(&constant)))
    return isa<FloatAttr, IntegerAttr, SplatElementsAttr>(constant)
               ? OpKind::Helper
               : OpKind::Foreign;
  if (isa<EmptyOp, DimOp>(op))
    return OpKind::Helper;
  if (auto slice = dyn_cast<ExtractSliceOp>(op))
    return movesIf(takesDynamicDimsWhole(slice, slice.getSource()));
  if (auto slice = dyn_cast<InsertSliceOp>(op))
    return movesIf(takesDynamicDimsWhole(slice, slice.getDest()));
  if (isa<CastOp, CollapseShapeOp, ExpandShapeOp, ConcatOp, SplatOp>(op))
    return OpKind::Move;
  if (isElementwiseOnTensors(op))
    return classifyScalarOp(*op);
  if (isa<linalg::SoftmaxOp>(op))
    return OpKind::Work;
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || !gathersOnlyFromItsInputs(linalgOp))
    return OpKind::Foreign;
  return *llvm::max_element(
      llvm::map_to_vector(*linalgOp.getBlock(), classifyScalarOp));
}

LogicalResult importer::decomposeSoftmaxes(Operation *function) {
  WalkResult result = function->walk([](linalg::SoftmaxOp softmax) {
    if (!softmax.hasPureTensorSemantics() ||
        !isa<FloatType>(softmax.getInputOperandType().getElementType()))
      return WalkResult(
          softmax.emitOpError("can only be compiled on tensors of floats"));
    OpBuilder builder(softmax);
    FailureOr<SmallVector<Value>> results = softmax.decomposeOperation(builder);
    if (failed(results))
      return WalkResult(softmax.emitOpError("cannot be decomposed"));
    softmax->replaceAllUsesWith(*results);
    softmax.erase();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
