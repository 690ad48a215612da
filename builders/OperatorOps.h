// The MLIR op behind each of the builder's operators.

#ifndef LANEWISE_BUILDERS_OPERATOROPS_H
#define LANEWISE_BUILDERS_OPERATOROPS_H

#include "lanewise/builders/Operator.h"
#include "mlir/IR/Builders.h"

namespace lanewise {

/// The operands must have the number and types that `op` takes.
mlir::Value createOperator(mlir::ImplicitLocOpBuilder &builder, Operator op,
                           mlir::ValueRange operands);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_OPERATOROPS_H
