// Follows single elements backwards through a host's function.

#ifndef LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H
#define LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H

#include "builders/linalg/Position.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"

namespace lanewise::importer {

/// One element of a tensor or memref, or a scalar.
struct Element {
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

class ElementTracer {
public:
  /// Fails at the first op of `body` whose effects a kernel cannot have.
  static mlir::FailureOr<ElementTracer> analyze(mlir::Block &body);

  bool isWritten(mlir::Value memref) const { return writes.contains(memref); }

  /// The element that `element` is a copy of. Its value is null if there is
  /// none, and `element` is an argument, a constant or the result of an op.
  mlir::FailureOr<Element> sourceOf(const Element &element) const;

  /// The element of `operand` that goes into `result`, of an elementwise op.
  static Element operandOf(const Element &result, mlir::Value operand);

private:
  mlir::LogicalResult record(mlir::Operation *op);
  mlir::LogicalResult recordWrite(mlir::OpOperand &destination);
  mlir::FailureOr<Element> lastWritten(const Element &element) const;

  /// For each allocation or argument, the operands that write it, in order.
  mlir::DenseMap<mlir::Value, mlir::SmallVector<mlir::OpOperand *>> writes;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H
