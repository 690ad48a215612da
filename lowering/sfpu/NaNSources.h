// Where a NaN is cheapest to look after.

#ifndef LANEWISE_LOWERING_SFPU_NANSOURCES_H
#define LANEWISE_LOWERING_SFPU_NANSOURCES_H

#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// Whether the one product that uses `function` is NaN anyway whenever the
/// function's `operand` is, as in x * f(x).
bool ridesInProduct(mlir::Operation *function, mlir::Value operand);

/// The loads, and sums of two loads, whose NaN makes every stored value NaN,
/// and costs the ops on its way more cycles than one test at the stores. The
/// body may then assume that they are not NaN. `costOf` gives the cycles that
/// an op spends on NaN.
llvm::SmallVector<mlir::Value>
findNaNSources(lw::KernelOp kernel,
               llvm::function_ref<int(mlir::Operation *)> costOf);

/// What that test costs.
inline constexpr int cyclesOfNaNTest = 4;

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_NANSOURCES_H
