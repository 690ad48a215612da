#include "builders/linalg/Slices.h"

#include "builders/linalg/IndexSum.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

namespace {
/// What a slice takes of one dimension. A dynamic size is all of it, and a
/// negative number is not known.
struct Span {
  bool isWhole(int64_t extent) const {
    return offset == 0 && stride == 1 && size == extent;
  }
  bool isKnown() const { return offset >= 0 && size >= 1 && stride >= 1; }

  int64_t offset, size, stride;
  bool isDropped = false;
};

enum class Side { Inside, Outside, Either };
} // namespace

/// The index in a dimension of `extent`, for the index in the span.
static std::optional<Index> widen(const Index &index, Span span,
                                  int64_t extent) {
  if (span.isWhole(extent))
    return index;
  std::optional<IndexSum> sum = IndexSum::of(index);
  if (sum && span.isKnown() && ShapedType::isStatic(extent))
    if (auto scaled = IndexSum().plus(*sum, span.stride))
      if (auto moved = scaled->plus(span.offset))
        return moved->toIndex(extent);
  return std::nullopt;
}

/// If the span has the element at `index`, makes that the index in the span.
static Side narrow(Index &index, Span span, int64_t extent) {
  if (span.isWhole(extent))
    return Side::Inside;
  std::optional<IndexSum> sum = IndexSum::of(index);
  sum = sum && span.isKnown() ? sum->plus(span.offset, -1) : std::nullopt;
  auto steps = sum ? sum->divide(span.stride) : std::nullopt;
  if (!steps)
    return Side::Either;
  auto [whole, rest] = *steps;
  if (rest.min() > 0 || whole.max() < 0 || whole.min() >= span.size)
    return Side::Outside;
  std::optional<Index> inside = whole.toIndex(span.size);
  if (rest.max() > 0 || !inside)
    return Side::Either;
  index = *inside;
  return Side::Inside;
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

static InFlightDiagnostic refuseJoin(Operation *op) {
  return op->emitOpError("cannot be compiled: it must join the halves of each "
                         "row, or its even and odd elements");
}

static FailureOr<Element> sourceOfInsertion(tensor::InsertSliceOp op,
                                            const Element &element) {
  Element inserted = {op.getSource()};
  bool isDecided = true;
  for (auto [span, outer, extent] : llvm::zip_equal(
           spansOf(op, op.getDroppedDims()), element.position, shapeOf(op))) {
    Index index = outer;
    Side side = narrow(index, span, extent);
    if (side == Side::Outside)
      return Element{op.getDest(), element.position};
    isDecided &= side == Side::Inside;
    if (!span.isDropped)
      inserted.position.push_back(index);
  }
  if (!isDecided)
    return refuseJoin(op);
  return inserted;
}

static FailureOr<Element> sourceOfConcat(Operation *op, uint64_t dim,
                                         const Element &element) {
  int64_t offset = 0;
  for (Value piece : op->getOperands()) {
    if (failed(verifyShape(piece)))
      return failure();
    Element source = {piece, element.position};
    Span span = {offset, shapeOf(piece)[dim], 1};
    if (!span.isKnown())
      break;
    if (narrow(source.position[dim], span, shapeOf(element.value)[dim]) ==
        Side::Inside)
      return source;
    offset += span.size;
  }
  return refuseJoin(op);
}

bool importer::isSlicing(Operation *op) {
  return isa<tensor::ExtractSliceOp, memref::SubViewOp, tensor::InsertSliceOp,
             tensor::ConcatOp>(op) ||
         isNamed(op, "tosa.slice") || isNamed(op, "tosa.concat");
}

FailureOr<Element> importer::sourceAcrossSlicing(const Element &element) {
  Operation *op = element.value.getDefiningOp();
  if (isFlat(element.position, shapeOf(element.value).size()))
    return refuseAfterReshape(op);
  if (auto insertion = dyn_cast<tensor::InsertSliceOp>(op))
    return sourceOfInsertion(insertion, element);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return sourceOfConcat(op, concat.getDim(), element);
  if (isNamed(op, "tosa.concat"))
    return sourceOfConcat(op, op->getAttrOfType<IntegerAttr>("axis").getInt(),
                          element);
  return sourceOfSlice(op, element);
}
