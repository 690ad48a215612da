// Orders a body by a walk from its stores that takes the deepest operand first,
// so that few values wait in registers. The scheduler falls back on this order.
// It depends on the dataflow alone, and drops dead ops.

#include "targets/tensix/select/Passes.h"

using namespace mlir;

namespace lanewise::tensix {

#define GEN_PASS_DEF_ORDERPASS
#include "targets/tensix/select/Passes.h.inc"

namespace {
class Ordering {
public:
  explicit Ordering(Block &body);

  void run();

private:
  SmallVector<Operation *> predecessorsOf(Operation *op) const;
  void place(Operation *root);

  Block &body;
  DenseMap<Operation *, unsigned> depths;
  DenseMap<uint32_t, SmallVector<Operation *, 1>> loadsByAddress;
  DenseSet<Operation *> visited;
};
} // namespace

Ordering::Ordering(Block &body) : body(body) {
  for (Operation &op : body) {
    unsigned depth = 0;
    for (Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand.getDefiningOp()));
    // What the RISC-V core computes holds no register.
    if (isa<sfpu::SfpuDialect>(op.getDialect()) && !isa<sfpu::SplatOp>(op))
      depths[&op] = depth + 1;
    if (auto load = dyn_cast<sfpu::LoadOp>(op); load && !load->use_empty())
      loadsByAddress[load.getAddress()].push_back(load);
  }
}

SmallVector<Operation *> Ordering::predecessorsOf(Operation *op) const {
  auto isDeeper = [&](Operation *a, Operation *b) {
    return depths.lookup(a) > depths.lookup(b);
  };
  SmallVector<Operation *> before;
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    before.insert(llvm::upper_bound(before, source, isDeeper), source);
  }
  if (auto store = dyn_cast<sfpu::StoreOp>(op))
    before.append(loadsByAddress.lookup(store.getAddress()));
  return before;
}

/// Keeps its own stack, because a chain can be longer than the call stack.
void Ordering::place(Operation *root) {
  SmallVector<std::pair<Operation *, bool>> pending = {{root, false}};
  while (!pending.empty()) {
    auto [op, isReady] = pending.pop_back_val();
    if (isReady) {
      op->moveBefore(&body, body.end());
    } else if (visited.insert(op).second) {
      pending.emplace_back(op, true);
      SmallVector<Operation *> predecessors = predecessorsOf(op);
      for (Operation *predecessor : llvm::reverse(predecessors))
        pending.emplace_back(predecessor, false);
    }
  }
}

void Ordering::run() {
  for (Operation *store : llvm::to_vector(body.getOps<sfpu::StoreOp>()))
    place(store);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (!visited.empty() && !visited.contains(&op))
      op.erase();
}

namespace {
struct Order : impl::OrderPassBase<Order> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      Ordering(*kernel.getBody()).run();
  }
};
} // namespace

} // namespace lanewise::tensix
