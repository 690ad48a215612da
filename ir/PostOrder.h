// Orders ops by their dataflow, whatever order they were built in.

#ifndef LANEWISE_IR_POSTORDER_H
#define LANEWISE_IR_POSTORDER_H

#include "mlir/IR/Operation.h"

namespace lanewise {

using OpList = llvm::SmallVector<mlir::Operation *>;

/// The ops that define the operands of `op`, in the order of the operands.
inline OpList definingOpsOf(mlir::Operation *op) {
  OpList sources;
  for (mlir::Value operand : op->getOperands())
    if (mlir::Operation *source = operand.getDefiningOp())
      sources.push_back(source);
  return sources;
}

/// `roots` and all that they depend on, each op once and after its
/// predecessors. Roots and predecessors are taken in the order given. The walk
/// keeps its own stack, because a chain can be longer than the call stack.
inline OpList postOrder(llvm::ArrayRef<mlir::Operation *> roots,
                        llvm::function_ref<OpList(mlir::Operation *)>
                            predecessorsOf = definingOpsOf) {
  OpList order;
  llvm::DenseSet<mlir::Operation *> visited;
  llvm::SmallVector<std::pair<mlir::Operation *, bool>> pending;
  auto schedule = [&](llvm::ArrayRef<mlir::Operation *> ops) {
    for (mlir::Operation *op : llvm::reverse(ops))
      pending.emplace_back(op, false);
  };
  schedule(roots);
  while (!pending.empty()) {
    auto [op, isReady] = pending.pop_back_val();
    if (isReady) {
      order.push_back(op);
    } else if (visited.insert(op).second) {
      pending.emplace_back(op, true);
      schedule(predecessorsOf(op));
    }
  }
  return order;
}

} // namespace lanewise

#endif // LANEWISE_IR_POSTORDER_H
