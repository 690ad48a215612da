#include "lanewise/lowering/Uniformity.h"

using namespace mlir;
using namespace lanewise;

/// Whether a plain C compiler can evaluate `op` exactly, without a libm.
static bool isElementary(Operation *op) {
  return isa<arith::ArithDialect>(op->getDialect()) ||
         isa<lw::ScalarOp, math::AbsFOp, math::CopySignOp>(op);
}

Uniformity::Uniformity(lw::KernelOp kernel) {
  for (Operation &op : *kernel.getBody())
    if (isElementary(&op) &&
        llvm::all_of(op.getOperands(), [&](Value v) { return isUniform(v); }))
      uniform.insert(op.getResult(0));
}
