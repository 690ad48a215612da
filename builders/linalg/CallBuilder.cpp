#include "builders/linalg/CallBuilder.h"

#include "builders/linalg/Element.h"
#include "builders/linalg/HostOps.h"
#include "ir/layout/IndexMap.h"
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

std::optional<CallBuilder::Witness>
CallBuilder::findWitness(const std::string &size) const {
  for (const ViewSource &source : imported.sources)
    for (auto [dim, extent] : llvm::enumerate(source.shape))
      if (extent.names == std::vector{size} &&
          (dim + 1 == source.shape.size() ||
           source.shape[dim + 1] != Extent(1, {"_"})))
        return Witness{valueOf(source), dim, extent.factor};
  return std::nullopt;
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
  for (const Extent &size : imported.sizes)
    for (const std::string &name : size.names)
      if (!findWitness(name))
        return refuse("for a dynamic size that none of its tensors has");
  return success();
}

Value CallBuilder::measure(Value tensor, size_t dim) {
  if (isa<MemRefType>(tensor.getType()))
    return builder.createOrFold<memref::DimOp>(tensor, dim);
  return builder.createOrFold<tensor::DimOp>(shapeSourceOf(tensor), dim);
}

OpFoldResult CallBuilder::count(const Extent &extent) {
  int64_t factor = extent.factor, divisor = 1;
  SmallVector<Value> dims;
  for (const std::string &name : extent.names) {
    Witness witness = *findWitness(name);
    dims.push_back(measure(witness.tensor, witness.dim));
    int64_t shared = std::gcd(witness.factor, factor);
    factor /= shared;
    divisor *= witness.factor / shared;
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
  std::vector<Extent> sizes = imported.sizes;
  Layout layout = layoutOf(imported.kernel.get().getSignature());
  for (const Formula &size : layout.sizes)
    sizes.emplace_back(1, std::vector{layout.parameters[size.index()].owner});
  for (const Extent &size : sizes)
    dispatchIndexOpFoldResult(count(size), dynamicSizes, staticSizes);
  for (const ViewSource &source : imported.sources) {
    tensors.push_back(operandFor(source));
    for (const Extent &stride : source.strides)
      dispatchIndexOpFoldResult(count(stride), dynamicStrides, staticStrides);
  }
  return lw::CallOp::create(builder, ValueRange(outputs).getTypes(), name,
                            tensors, dynamicSizes, dynamicStrides, staticSizes,
                            staticStrides);
}
