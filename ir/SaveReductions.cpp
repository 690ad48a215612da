// Gives a kernel a saved output for each of its reductions over the row.

#include "lanewise/ir/Passes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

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
  kernel.replaceViews(signature.views);
  return verify(kernel);
}
