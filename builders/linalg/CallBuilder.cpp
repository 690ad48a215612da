#include "builders/linalg/CallBuilder.h"

#include "builders/linalg/Element.h"
#include "builders/linalg/HostOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

CallBuilder::CallBuilder(Operation *root, const ImportedKernel &imported,
                         ArrayRef<Value> inputs, ArrayRef<Value> outputs)
    : builder(root->getLoc(), root->getContext()), imported(imported),
      inputs(inputs), outputs(outputs) {
  builder.setInsertionPointAfter(root);
}

Value CallBuilder::valueOf(const ViewSource &source) const {
  return (source.isResult ? outputs : inputs)[source.number];
}

std::optional<CallBuilder::Witness> CallBuilder::findWitness(int level) const {
  for (const ViewSource &source : imported.sources) {
    Value tensor = valueOf(source);
    if (source.position.size() != shapeOf(tensor).size())
      continue;
    for (auto [dim, index] : llvm::enumerate(source.position))
      if (Index digits = flatten({index}); digits.size() == 1 &&
                                           digits.front().dynamic &&
                                           digits.front().level == level)
        return Witness{tensor, dim, digits.front().divisor};
  }
  return std::nullopt;
}

std::vector<Index> CallBuilder::sizes() const {
  const Frame &frame = imported.frame;
  return {frame.batches, frame.rows, frame.heads, columnOf(frame.width)};
}

LogicalResult CallBuilder::verify() const {
  auto refuse = [&](StringRef reason) {
    return mlir::emitError(builder.getLoc(), "cannot call a kernel ") << reason;
  };
  if (!imported.kernel.get().getOps<lw::ScalarOp>().empty())
    return refuse("on memrefs with a scalar that is no constant");
  for (const ViewSource &source : imported.sources) {
    if (!source.isResult && source.number >= inputs.size())
      return refuse("with a constant that is out of its caller's reach");
    if (auto memref = dyn_cast<MemRefType>(valueOf(source).getType());
        memref && (!memref.getLayout().isIdentity() || memref.getMemorySpace()))
      return refuse("on a memref with a layout or a memory space");
  }
  for (const Digit &digit : flatten(sizes()))
    if (digit.dynamic && !findWitness(digit.level))
      return refuse("for a dynamic size that none of its tensors has");
  return success();
}

Value CallBuilder::measure(Value tensor, size_t dim) {
  if (isa<MemRefType>(tensor.getType()))
    return builder.createOrFold<memref::DimOp>(tensor, dim);
  return builder.createOrFold<tensor::DimOp>(shapeSourceOf(tensor), dim);
}

/// A dynamic digit counts the elements of its level, in steps of its divisor.
OpFoldResult CallBuilder::count(const Index &digits) {
  int64_t factor = 1, divisor = 1;
  SmallVector<Value> dims;
  for (const Digit &digit : digits) {
    if (!digit.dynamic) {
      factor *= digit.extent;
      continue;
    }
    Witness witness = *findWitness(digit.level);
    dims.push_back(measure(witness.tensor, witness.dim));
    int64_t shared = std::gcd(witness.divisor, digit.divisor);
    factor *= witness.divisor / shared;
    divisor *= digit.divisor / shared;
  }
  if (dims.empty())
    return builder.getIndexAttr(factor);
  auto number = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value product = dims.pop_back_val();
  for (Value dim : dims)
    product = arith::MulIOp::create(builder, product, dim);
  if (factor > 1)
    product = arith::MulIOp::create(builder, product, number(factor));
  if (divisor > 1)
    product = arith::DivUIOp::create(builder, product, number(divisor));
  return product;
}

Value CallBuilder::operandFor(const ViewSource &source) {
  Value value = valueOf(source);
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return tensor::FromElementsOp::create(
        builder, RankedTensorType::get({}, value.getType()), value);
  if (!source.isResult)
    return value;
  SmallVector<Value> dims;
  for (size_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      dims.push_back(measure(value, dim));
  return tensor::EmptyOp::create(builder, type, dims);
}

lw::CallOp CallBuilder::build(StringRef name) {
  SmallVector<Value> tensors, dynamicSizes, dynamicStrides;
  SmallVector<int64_t> staticSizes, staticStrides;
  for (const Index &size : sizes())
    dispatchIndexOpFoldResult(count(size), dynamicSizes, staticSizes);
  for (const ViewSource &source : imported.sources) {
    tensors.push_back(operandFor(source));
    for (const Index &stride : source.strides)
      dispatchIndexOpFoldResult(count(stride), dynamicStrides, staticStrides);
  }
  return lw::CallOp::create(builder, ValueRange(outputs).getTypes(), name,
                            tensors, dynamicSizes, dynamicStrides, staticSizes,
                            staticStrides);
}
