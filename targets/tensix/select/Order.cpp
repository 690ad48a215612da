// Orders a body by a walk from its stores that takes the deepest operand first,
// so that few values wait in registers. The scheduler falls back on this order.
// It depends on the dataflow alone, and drops dead ops.

#include "ir/PostOrder.h"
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
  OpList predecessorsOf(Operation *op) const;

  Block &body;
  DenseMap<Operation *, unsigned> depths;
  DenseMap<uint32_t, SmallVector<Operation *, 1>> loadsByAddress;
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

OpList Ordering::predecessorsOf(Operation *op) const {
  auto isDeeper = [&](Operation *a, Operation *b) {
    return depths.lookup(a) > depths.lookup(b);
  };
  OpList before;
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    before.insert(llvm::upper_bound(before, source, isDeeper), source);
  }
  if (auto store = dyn_cast<sfpu::StoreOp>(op))
    before.append(loadsByAddress.lookup(store.getAddress()));
  return before;
}

void Ordering::run() {
  OpList order =
      postOrder(llvm::to_vector_of<Operation *>(body.getOps<sfpu::StoreOp>()),
                [&](Operation *op) { return predecessorsOf(op); });
  if (order.empty())
    return;
  for (Operation *op : order)
    op->moveBefore(&body, body.end());
  while (Operation *dead = order.front()->getPrevNode())
    dead->erase();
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
