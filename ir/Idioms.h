// Finds the functions that a body spells out, whichever front end wrote it.

#ifndef LANEWISE_IR_IDIOMS_H
#define LANEWISE_IR_IDIOMS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::lw {

/// Builds the sigmoid, SiLU or GELU that `op` is the last step of, just before
/// it, or gives null. A whole function has a shorter recipe than its steps, and
/// does not cancel. Identical ops must have been merged.
mlir::Value recogniseFunction(mlir::Operation *op);

/// Does so for the whole body, and leaves it in canonical order.
void recogniseFunctions(KernelOp kernel);

} // namespace lanewise::lw

#endif // LANEWISE_IR_IDIOMS_H
