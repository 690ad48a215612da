// What a call from a host's code does to memory, and what makes it valid.

#include "ir/layout/IndexMap.h"
#include "lanewise/ir/Dialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

/// The sizes start with those of the batches, rows, heads and columns.
static constexpr size_t axisCount = 4;

SmallVector<OpFoldResult> CallOp::getMixedSizes() {
  return getMixedValues(getStaticSizes(), getSizes(), getContext());
}

SmallVector<OpFoldResult> CallOp::getMixedStrides() {
  return getMixedValues(getStaticStrides(), getStrides(), getContext());
}

/// The kernel may be out of reach here, so any memref may be read and written.
void CallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getTensorsMutable()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

LogicalResult CallOp::verify() {
  if (failed(verifyListOfOperandsOrIntegers(
          *this, "size", std::max(getStaticSizes().size(), axisCount),
          getStaticSizes(), getSizes())) ||
      failed(verifyListOfOperandsOrIntegers(*this, "stride",
                                            getStaticStrides().size(),
                                            getStaticStrides(), getStrides())))
    return failure();
  for (Type type : getTensors().getTypes()) {
    auto memref = dyn_cast<MemRefType>(type);
    if (memref ? !memref.getLayout().isIdentity() || memref.getMemorySpace()
               : cast<RankedTensorType>(type).getEncoding() != nullptr)
      return emitOpError("takes dense tensors in ordinary memory, not ")
             << type;
  }
  return success();
}

static bool needsOnlyStrides(const View &view) {
  return !view.holdsIndices() && view.indexing != Indexing::Table &&
         view.indexing != Indexing::Group && view.scatter.empty() &&
         view.heads.size() <= 1 &&
         llvm::none_of(view.heads, [](const HeadGroup &group) {
           return group.name.empty();
         });
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getCalleeAttr());
  if (!kernel)
    return emitOpError("names ")
           << getCalleeAttr() << ", which is no lw.kernel";
  Signature signature = kernel.getSignature();
  if (!signature.scalars.empty() ||
      !llvm::all_of(signature.views, needsOnlyStrides))
    return emitOpError("cannot call a kernel with scalars, indices, groups or "
                       "a second group of heads");
  if (llvm::any_of(signature.views, std::mem_fn(&View::summed)))
    return emitOpError("cannot call a kernel with a summed output, which needs "
                       "a workspace");
  if (signature.views.size() != getTensors().size())
    return emitOpError("must have an operand for each of the kernel's ")
           << signature.views.size() << " views";

  SmallVector<Type> results;
  for (auto [view, type] :
       llvm::zip_equal(signature.views, getTensors().getTypes())) {
    if (getViewType(getElementTypeOrSelf(type)) != view.type ||
        (isa<TensorType>(type) && view.role == Role::InPlace))
      return emitOpError("cannot pass ")
             << type << " for '" << view.name << "'";
    if (isa<TensorType>(type) && view.isWritten())
      results.push_back(type);
  }
  Layout layout = layoutOf(signature);
  if (size_t sizes = axisCount + layout.sizes.size();
      getStaticSizes().size() != sizes)
    return emitOpError("must have ") << sizes << " sizes for this kernel";
  size_t strides = std::ranges::count(
      layout.parameters, LaunchParameter::Stride, &LaunchParameter::kind);
  if (getStaticStrides().size() != strides)
    return emitOpError("must have ") << strides << " strides for this kernel";
  if (!llvm::equal(getResultTypes(), results))
    return emitOpError("must have a result like each tensor that is an output");
  return success();
}
