// Exact folds. MLIR's own folders for `math` call the host's libm, whose
// results differ between machines, so no pass here runs the canonicalizer.

#ifndef LANEWISE_LOWERING_FOLD_H
#define LANEWISE_LOWERING_FOLD_H

#include "lowering/RangeAnalysis.h"

namespace lanewise {

/// An existing value or a new constant that equals the one result of `op`, or
/// null. A new constant is built with `builder`.
mlir::Value foldExactly(mlir::OpBuilder &builder, mlir::Operation *op,
                        const RangeAnalysis &ranges);

} // namespace lanewise

#endif // LANEWISE_LOWERING_FOLD_H
