// Follows single elements backwards through a host's function.

#ifndef LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H
#define LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H

#include "builders/linalg/Element.h"

namespace lanewise::importer {

bool isReshape(mlir::Operation *op);

/// The same element in `to`, which is on the other side of the reshape `op`.
Position moveAcross(mlir::Operation *op, const Position &position,
                    mlir::Value to);

class ElementTracer {
public:
  /// Fails at the first op of `body` whose effects a kernel cannot have.
  static mlir::FailureOr<ElementTracer> analyze(mlir::Block &body);

  bool isWritten(mlir::Value memref) const { return writes.contains(memref); }

  /// The element that `element` is a copy of. Its value is null if there is
  /// none, and `element` is an argument, a constant or the result of an op.
  mlir::FailureOr<Element> sourceOf(const Element &element) const;

  /// The reshape whose operand gives the domain its shape, if any. It alone is
  /// known to take the output's dimensions apart in that way.
  mlir::Operation *origin = nullptr;

private:
  mlir::LogicalResult record(mlir::Operation *op);
  mlir::LogicalResult recordWrite(mlir::OpOperand &destination);
  mlir::FailureOr<Element> lastWritten(const Element &element) const;

  /// For each allocation or argument, the operands that write it, in order.
  mlir::DenseMap<mlir::Value, mlir::SmallVector<mlir::OpOperand *>> writes;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_ELEMENTTRACER_H
