// The sfpu dialect: the SFPU's instructions, on SSA values.

#ifndef LANEWISE_TARGETS_TENSIX_DIALECT_DIALECT_H
#define LANEWISE_TARGETS_TENSIX_DIALECT_DIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "targets/tensix/dialect/Dialect.h.inc"
#include "targets/tensix/dialect/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "targets/tensix/dialect/Attributes.h.inc"
#define GET_OP_CLASSES
#include "targets/tensix/dialect/Ops.h.inc"

namespace lanewise::sfpu {

/// With more, one op's operands might not fit the eight registers.
inline constexpr size_t kMaxConditions = 2;

inline Predicate invert(Predicate predicate) {
  return Predicate(unsigned(predicate) ^ unsigned(Predicate::NonNegative));
}

/// The bits of a splat of a constant.
std::optional<uint32_t> constantBits(mlir::Value lanes);

} // namespace lanewise::sfpu

#endif // LANEWISE_TARGETS_TENSIX_DIALECT_DIALECT_H
