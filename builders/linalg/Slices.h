// Follows an element through the ops that cut tensors up and join them.

#ifndef LANEWISE_BUILDERS_LINALG_SLICES_H
#define LANEWISE_BUILDERS_LINALG_SLICES_H

#include "builders/linalg/Element.h"

namespace lanewise::importer {

/// Whether `op` takes a slice, inserts one, or concatenates.
bool isSlicing(mlir::Operation *op);

/// `element` is of the result of such an op.
mlir::FailureOr<Element> sourceAcrossSlicing(const Element &element);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_SLICES_H
