// Gives a kernel a saved output for each of its reductions over the row, and
// saves a residual's sum that it stores anyway.

#include "lanewise/ir/Passes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

/// Whether it stores the sum of two inputs that are just like its view. The
/// backward kernel can then read one tensor in place of two.
static bool storesSumOfInputs(StoreOp store) {
  const View &view = store.getView();
  auto isLikeView = [&](Value term) {
    auto load = term.getDefiningOp<LoadOp>();
    return load && load.getView().type == view.type &&
           load.getView().indexing == Indexing::Element;
  };
  auto sum = store.getValue().getDefiningOp<arith::AddFOp>();
  return sum && llvm::all_of(sum.getOperands(), isLikeView) &&
         !isQuantized(view.type) && isFloat(view.type) &&
         view ==
             View{.name = view.name, .type = view.type, .role = Role::Output};
}

LogicalResult lw::saveReductions(KernelOp kernel) {
  Signature signature = kernel.getSignature();
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), kernel.getBody());
  unsigned count = 0;
  for (ReduceOp reduce : kernel.getOps<ReduceOp>()) {
    if (reduce.getScope() != Scope::row() || reduce.isCount())
      continue;
    View view = {.name = "saved" + std::to_string(count++),
                 .type = ElementType::F32,
                 .role = Role::Output,
                 .indexing = Indexing::Row,
                 .batched = signature.isBatched(),
                 .saved = true};
    if (llvm::is_contained(signature.views, view))
      continue;
    signature.views.push_back(view);
    StoreOp::create(builder, DetachOp::create(builder, reduce), view.name);
  }
  for (StoreOp store : kernel.getOps<StoreOp>())
    if (count > 0 && storesSumOfInputs(store))
      signature.views[*kernel.findViewIndex(store.getViewName())].saved = true;
  kernel.replaceViews(signature.views);
  return verify(kernel);
}
