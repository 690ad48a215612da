// Transformations from the lw dialect to itself, as functions and as passes.

#ifndef LANEWISE_IR_PASSES_H
#define LANEWISE_IR_PASSES_H

#include "lanewise/ir/Dialect.h"
#include "mlir/Pass/Pass.h"

namespace lanewise::lw {

/// Makes the body's order depend on its dataflow alone. Dead ops go, and
/// identical ones are merged. Constants come first, by first use; then a
/// post-order walk from the stored values, operands left to right; then the
/// stores, by view and part.
void canonicalizeOrder(KernelOp kernel);

/// Turns `kernel` into its backward kernel, named `<name>_backward`. Each float
/// output `y` becomes an input `dy`, and each float input `x` that is indexed
/// by element gets an output `dx`. Inputs that are no longer read go.
mlir::LogicalResult differentiate(KernelOp kernel,
                                  const GradientOptions &options);

/// Does to `kernel` what Kernel::savingReductions describes.
mlir::LogicalResult saveReductions(KernelOp kernel);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/ir/Passes.h.inc"

} // namespace lanewise::lw

#endif // LANEWISE_IR_PASSES_H
