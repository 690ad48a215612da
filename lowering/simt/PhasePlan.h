// A body falls into phases at its reductions over a team's span. Most bodies
// have no such reduction, and so no phase but the last, which stores.

#ifndef LANEWISE_LOWERING_SIMT_PHASEPLAN_H
#define LANEWISE_LOWERING_SIMT_PHASEPLAN_H

#include "ir/Levels.h"
#include "ir/PostOrder.h"

namespace lanewise::simt {

using Reductions = llvm::SmallVector<lw::ReduceOp>;

class PhasePlan {
public:
  /// `spanColumns` is 0 for a whole row or head.
  PhasePlan(lw::KernelOp kernel, int64_t spanColumns);

  bool reducesSpan(mlir::Operation *op) const;
  /// Whether the columns of a span may differ in the op's result.
  bool varies(mlir::Operation *op) const {
    return levels.of(op->getResult(0)) == 1;
  }
  /// `roots`, and what they need beside the span's reductions, in order. The
  /// search stops at the ops that `isKnown` accepts, and leaves them out.
  OpList findNeeded(llvm::ArrayRef<mlir::Operation *> roots,
                    llvm::function_ref<bool(mlir::Operation *)> isKnown) const;

  /// Each reduction is in the first phase that has its operand. A count needs
  /// no phase.
  llvm::SmallVector<Reductions> phases;
  /// The values that stay in registers for a later phase. The others take only
  /// a few steps from the loads, which are smaller, and are computed again.
  llvm::DenseSet<mlir::Operation *> kept;

private:
  void findKept();

  int64_t spanColumns;
  lw::Levels levels;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_PHASEPLAN_H
