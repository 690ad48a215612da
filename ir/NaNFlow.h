// Which ops a NaN goes through.

#ifndef LANEWISE_IR_NANFLOW_H
#define LANEWISE_IR_NANFLOW_H

#include "ir/FunctionFacts.h"

namespace lanewise::lw {

/// Whether the result of `op` is NaN whenever one of its operands is.
inline bool passesNaNOn(mlir::Operation *op) {
  using namespace mlir;
  if (const FunctionFacts *facts = findFacts(op))
    return facts->keepsNaN;
  return isa<arith::AddFOp, arith::DivFOp, arith::SubFOp, arith::MulFOp,
             arith::NegFOp, arith::MinimumFOp, arith::MaximumFOp, math::FmaOp,
             math::AbsFOp, lw::RoundOp, lw::TolerateOp>(op);
}

} // namespace lanewise::lw

#endif // LANEWISE_IR_NANFLOW_H
