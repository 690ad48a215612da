// Which ops a NaN goes through.

#ifndef LANEWISE_IR_NANFLOW_H
#define LANEWISE_IR_NANFLOW_H

#include "ir/FunctionFacts.h"
#include "llvm/ADT/SetVector.h"

namespace lanewise::lw {

/// Whether the result of `op` is NaN whenever one of its operands is.
inline bool passesNaNOn(mlir::Operation *op) {
  using namespace mlir;
  if (const FunctionFacts *facts = findFacts(op))
    return facts->keepsNaN;
  return isa<arith::AddFOp, arith::DivFOp, arith::SubFOp, arith::MulFOp,
             arith::NegFOp, arith::MinimumFOp, arith::MaximumFOp, math::FmaOp,
             math::AbsFOp, lw::RoundOp, lw::SlopeOp, lw::TolerateOp>(op);
}

/// Whether `value` is NaN whenever `source` is.
inline bool inheritsNaN(mlir::Value value, mlir::Value source) {
  llvm::SetVector<mlir::Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    if (mlir::Operation *op = reached[next].getDefiningOp();
        passesNaNOn(op) && source.getDefiningOp()->isBeforeInBlock(op))
      reached.insert_range(op->getOperands());
  return reached.contains(source);
}

} // namespace lanewise::lw

#endif // LANEWISE_IR_NANFLOW_H
