// Follows an element through the loops of a linalg op.

#ifndef LANEWISE_BUILDERS_LINALG_LOOPS_H
#define LANEWISE_BUILDERS_LINALG_LOOPS_H

#include "builders/linalg/Element.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace lanewise::importer {

/// The scalar that `op` yields for `position` of `destination`. If `op`
/// reduces, that is a `Reduction`, and the reduced loop has no index yet.
mlir::FailureOr<Element> yieldedBy(mlir::linalg::LinalgOp op,
                                   mlir::OpOperand &destination,
                                   const Position &position);

/// The element of an operand that `op` reads in the iteration `loops`.
mlir::FailureOr<Element> readBy(mlir::linalg::LinalgOp op,
                                mlir::OpOperand &operand,
                                const Position &loops);

/// Whether it has no reduction loop, or is no matmul or convolution.
bool mayBeOverRows(mlir::linalg::LinalgOp op);

/// `yield combiner(output, term)`, in an op with one reduction loop.
struct Reduction {
  /// Empty unless `value` is the result of such a combiner.
  static std::optional<Reduction> endingIn(mlir::Value value);

  mlir::linalg::LinalgOp op;
  mlir::Operation *combiner;
  mlir::Value term;
  mlir::OpOperand *start;
  unsigned loop;
  int64_t extent;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_LOOPS_H
