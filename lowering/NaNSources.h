// Finds the inputs whose NaNs one guard at the stores can look after.

#ifndef LANEWISE_LOWERING_NANSOURCES_H
#define LANEWISE_LOWERING_NANSOURCES_H

#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// The loads whose NaN makes every store NaN, and would need a guard on the way
/// on the SFPU. The body may compute anything for such a NaN, provided that the
/// stores test the load: quick_gelu then has one guard in place of three.
llvm::SmallVector<mlir::Value> findNaNSources(lw::KernelOp kernel);

} // namespace lanewise

#endif // LANEWISE_LOWERING_NANSOURCES_H
