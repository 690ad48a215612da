// The unit that the importer follows through a host's function.

#ifndef LANEWISE_BUILDERS_LINALG_ELEMENT_H
#define LANEWISE_BUILDERS_LINALG_ELEMENT_H

#include "builders/linalg/Position.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "mlir/IR/Operation.h"

namespace lanewise::importer {

/// One element of a tensor or memref, or a scalar.
struct Element {
  /// The element of `operand` that goes into this one, of an elementwise op.
  Element of(mlir::Value operand) const;

  mlir::Value value;
  /// For a scalar in the body of a linalg op, the iteration of its loops.
  Position position;
  /// For a memref: its contents are those just before this op.
  mlir::Operation *reader = nullptr;
};

/// Empty for a scalar.
mlir::ArrayRef<int64_t> shapeOf(mlir::Value value);

/// Emits an error at `value` unless a view could have its shape and layout.
mlir::LogicalResult verifyShape(mlir::Value value);

/// For an op that needs a position which is not flat.
mlir::InFlightDiagnostic refuseAfterReshape(mlir::Operation *op);

/// For dialects that are not worth a dependency.
inline bool isNamed(mlir::Operation *op, mlir::StringRef name) {
  return op->getName().getStringRef() == name;
}

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_ELEMENT_H
