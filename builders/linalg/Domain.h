// The elements that a kernel runs over. They are those of its outputs, but a
// body may give two of them at once, and a whole row may give only one.

#ifndef LANEWISE_BUILDERS_LINALG_DOMAIN_H
#define LANEWISE_BUILDERS_LINALG_DOMAIN_H

#include "builders/linalg/Position.h"
#include "lanewise/ir/Signature.h"
#include "mlir/IR/Operation.h"

namespace lanewise::importer {

class Domain {
public:
  /// Those worth trying for a function with `outputs`, the plain one first.
  static std::vector<Domain> enumerate(mlir::Operation *function,
                                       mlir::ArrayRef<mlir::Value> outputs);

  /// The element of an output of `shape` that each part writes. Empty if such
  /// an output does not fit.
  std::vector<Position> positionsIn(mlir::ArrayRef<int64_t> shape) const;

  /// The parts of a row of `extent` elements, and the columns of each.
  std::pair<std::vector<Index>, int64_t> splitRow(int64_t extent) const;

  /// With one element for each run of the body.
  std::vector<int64_t> shape;
  Access access = Access::Plain;
  /// The last dimension is a reduction's, and no output has it.
  bool givesOneForEachRow = false;
  /// If set, this reshape joins the domain's dimensions into an output's.
  mlir::Operation *origin = nullptr;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_DOMAIN_H
