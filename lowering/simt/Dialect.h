// The simt dialect: what a distributed kernel leaves for its back end to lower.

#ifndef LANEWISE_LOWERING_SIMT_DIALECT_H
#define LANEWISE_LOWERING_SIMT_DIALECT_H

#include "lanewise/ir/Signature.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "lowering/simt/Dialect.h.inc"
#include "lowering/simt/Enums.h.inc"
#define GET_OP_CLASSES
#include "lowering/simt/Ops.h.inc"

#endif // LANEWISE_LOWERING_SIMT_DIALECT_H
