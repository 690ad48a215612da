#include "lowering/Uniformity.h"

using namespace mlir;
using namespace lanewise;

bool lanewise::isElementary(Operation *op) {
  return isa_and_nonnull<arith::ArithDialect>(op->getDialect()) ||
         isa<math::AbsFOp, math::CopySignOp>(op);
}

Uniformity::Uniformity(lw::KernelOp kernel) {
  for (Operation &op : *kernel.getBody())
    visit(&op);
}

void Uniformity::visit(Operation *op) {
  if ((isa<lw::ScalarOp>(op) || isElementary(op)) &&
      llvm::all_of(op->getOperands(), [&](Value v) { return isUniform(v); }))
    uniform.insert(op->result_begin(), op->result_end());
}
