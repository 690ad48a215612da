// Turns `simt.reduce` into exchanges within a wave, and shared memory between
// waves. Threads combine in pairs, so the order depends only on their number.

#ifndef LANEWISE_LOWERING_SIMT_LOWERREDUCTIONS_H
#define LANEWISE_LOWERING_SIMT_LOWERREDUCTIONS_H

#include "lowering/simt/Dialect.h"

namespace lanewise::simt {

/// Writes the code before `op`, and gives its result.
llvm::SmallVector<mlir::Value> lowerReduction(ReduceOp op);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_LOWERREDUCTIONS_H
