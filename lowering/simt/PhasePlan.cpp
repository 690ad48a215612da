#include "lowering/simt/PhasePlan.h"

#include "lowering/simt/Reducer.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

PhasePlan::PhasePlan(lw::KernelOp kernel, int64_t spanColumns)
    : spanColumns(spanColumns), levels(kernel) {
  DenseMap<Operation *, size_t> phaseOf;
  for (Operation &op : kernel.getOps()) {
    size_t phase = 0;
    for (Operation *source : definingOpsOf(&op))
      phase = std::max(phase, phaseOf.lookup(source));
    if (reducesSpan(&op) && !cast<lw::ReduceOp>(op).isCount()) {
      phases.resize(std::max(phases.size(), ++phase));
      phases[phase - 1].push_back(cast<lw::ReduceOp>(op));
    }
    phaseOf[&op] = phase;
  }
  findKept();
}

bool PhasePlan::reducesSpan(Operation *op) const {
  auto reduce = dyn_cast<lw::ReduceOp>(op);
  return reduce && reduce.getScope().columns == spanColumns;
}

OpList PhasePlan::findNeeded(ArrayRef<Operation *> roots,
                             function_ref<bool(Operation *)> isKnown) const {
  OpList needed = postOrder(roots, [&](Operation *op) {
    return reducesSpan(op) || isKnown(op) ? OpList() : definingOpsOf(op);
  });
  llvm::erase_if(needed, isKnown);
  return needed;
}

void PhasePlan::findKept() {
  constexpr unsigned mostStepsAgain = 3;
  for (ArrayRef<lw::ReduceOp> phase : phases) {
    OpList ops = findNeeded(findSources(phase), [&](Operation *op) {
      return kept.contains(op) || !varies(op);
    });
    // A reduction takes in the absolute value or the product before it.
    DenseSet<Operation *> inside(ops.begin(), ops.end());
    for (lw::ReduceOp op : phase) {
      inside.insert(op);
      if (op.getOperand().hasOneUse())
        inside.insert(op.getOperand().getDefiningOp());
    }
    DenseMap<Operation *, unsigned> steps;
    for (Operation *op : ops) {
      bool isSlow =
          isa<lw::NativeExp2Op, lw::NativeRcpOp, lw::NativeSqrtOp,
              lw::FarAngleOp, lw::RandomOp, arith::DivFOp, math::SqrtOp>(op);
      unsigned count = isSlow ? mostStepsAgain + 1 : !isa<lw::LoadOp>(op);
      for (Operation *source : definingOpsOf(op))
        count = std::min(count + steps.lookup(source), mostStepsAgain + 1);
      if (count > mostStepsAgain &&
          !llvm::all_of(op->getUsers(),
                        [&](Operation *user) { return inside.contains(user); }))
        kept.insert(op);
      else
        steps[op] = count;
    }
  }
}
