// Lets exp(v - max v), the heart of a softmax, take a cheap recipe.
//
// That recipe's relative error grows with the size of its argument. Here the
// argument is at most 0, so the error is large only in terms that are tiny
// beside the largest, which is 1.

#ifndef LANEWISE_IR_SHIFTEDEXPONENTIALS_H
#define LANEWISE_IR_SHIFTEDEXPONENTIALS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::lw {

/// Puts an `lw.tolerate` between each such exponential and those of its users
/// for which `canBear` holds.
void relaxShiftedExponentials(
    KernelOp kernel, llvm::function_ref<bool(mlir::Operation *user)> canBear);

} // namespace lanewise::lw

#endif // LANEWISE_IR_SHIFTEDEXPONENTIALS_H
