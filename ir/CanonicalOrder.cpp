// Orders a body by its dataflow, so that printed value numbers are stable.

#include "ir/PostOrder.h"
#include "ir/SameComputation.h"
#include "lanewise/ir/Passes.h"

namespace lanewise::lw {
#define GEN_PASS_DEF_CANONICALORDERPASS
#include "lanewise/ir/Passes.h.inc"
} // namespace lanewise::lw

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

namespace {
struct CanonicalOrder : lw::impl::CanonicalOrderPassBase<CanonicalOrder> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      canonicalizeOrder(kernel);
  }
};
} // namespace

static void mergeIdenticalOps(Block &body) {
  DenseSet<Operation *, SameComputation> seen;
  for (Operation &op : body)
    if (auto [first, isNew] = seen.insert(&op); !isNew)
      op.replaceAllUsesWith(*first);
}

static SmallVector<Operation *>
constantsInOrderOfUse(ArrayRef<Operation *> users) {
  llvm::SetVector<Operation *, SmallVector<Operation *>> constants;
  for (Operation *user : users)
    for (Value operand : user->getOperands())
      if (auto constant = operand.getDefiningOp<arith::ConstantOp>())
        constants.insert(constant);
  return constants.takeVector();
}

static void forgetDeadScalars(KernelOp kernel) {
  if (!kernel.getDeviceScalars())
    return;
  std::vector<std::string> names;
  for (const Scalar &scalar : kernel.getSignature().scalars)
    if (scalar.isOnDevice)
      names.push_back(scalar.name);
  kernel.replaceDeviceScalars(names);
}

void lw::canonicalizeOrder(KernelOp kernel) {
  Block &body = *kernel.getBody();
  mergeIdenticalOps(body);

  // No load sees a store, so stores are independent of each other.
  auto stores = llvm::to_vector(body.getOps<StoreOp>());
  auto place = [&](StoreOp store) {
    return std::pair(kernel.findViewIndex(store.getViewName()),
                     store.getPart());
  };
  llvm::sort(stores, [&](StoreOp a, StoreOp b) { return place(a) < place(b); });

  OpList stored;
  for (StoreOp store : stores)
    stored.push_back(store.getValue().getDefiningOp());
  OpList users = postOrder(stored);
  llvm::erase_if(users, llvm::IsaPred<arith::ConstantOp>);
  llvm::append_range(users, stores);
  SmallVector<Operation *> order = constantsInOrderOfUse(users);
  llvm::append_range(order, users);

  // Whatever stays in front of the moved ops is dead.
  for (Operation *op : order)
    op->moveBefore(&body, body.end());
  while (!order.empty() && order.front()->getPrevNode())
    order.front()->getPrevNode()->erase();
  forgetDeadScalars(kernel);
}
