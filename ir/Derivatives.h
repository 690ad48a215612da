// The derivative of each smooth function, in a form that does not cancel.

#ifndef LANEWISE_IR_DERIVATIVES_H
#define LANEWISE_IR_DERIVATIVES_H

#include "mlir/IR/Builders.h"

namespace lanewise::lw {

/// Builds f'(x) for an op that computes f(x). Null if `op` is no such function.
mlir::Value buildDerivative(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Operation *op);

} // namespace lanewise::lw

#endif // LANEWISE_IR_DERIVATIVES_H
