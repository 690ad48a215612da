// What a host's op is worth to a kernel, and where its sizes come from.

#ifndef LANEWISE_BUILDERS_LINALG_HOSTOPS_H
#define LANEWISE_BUILDERS_LINALG_HOSTOPS_H

#include "mlir/IR/Operation.h"

namespace lanewise::importer {

enum class OpKind {
  /// No kernel can hold it.
  Foreign,
  /// A scalar or splat constant, an empty tensor, or a size.
  Helper,
  /// It copies or widens elements, which a kernel does for free as it loads.
  Move,
  /// It only narrows elements, which a kernel does for free as it stores.
  Narrowing,
  Work,
};

OpKind classify(mlir::Operation *op);

/// An earlier value that has the shape of `value`, so that asking for a size
/// does not keep the op that computes `value` alive.
mlir::Value shapeSourceOf(mlir::Value value);

/// Replaces each linalg.softmax in `function` by its loops.
mlir::LogicalResult decomposeSoftmaxes(mlir::Operation *function);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_HOSTOPS_H
