// SFPI's compiler keeps the order of the source, and cannot spill. So the steps
// are printed in an order that needs few registers.

#ifndef LANEWISE_TARGETS_SOURCE_ORDER_H
#define LANEWISE_TARGETS_SOURCE_ORDER_H

#include "ir/PostOrder.h"
#include "lanewise/ir/Dialect.h"

namespace lanewise::source {

OpList orderSteps(lw::KernelOp kernel);

/// The most SFPU registers that `steps` need at once.
unsigned countRegisters(llvm::ArrayRef<mlir::Operation *> steps);

} // namespace lanewise::source

#endif // LANEWISE_TARGETS_SOURCE_ORDER_H
