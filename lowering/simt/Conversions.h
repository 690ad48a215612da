// Between f32 and the formats that tensors are stored in. Every value here is a
// vector, and stored values are integers of the format's size.

#ifndef LANEWISE_LOWERING_SIMT_CONVERSIONS_H
#define LANEWISE_LOWERING_SIMT_CONVERSIONS_H

#include "lanewise/support/ElementType.h"
#include "lowering/simt/ThreadBuilder.h"

namespace lanewise::simt {

enum class Rounding { Nearest, NearestWithCleanNaN, Truncate };

/// To the type that a body computes in.
mlir::Value decode(ThreadBuilder &emit, Int stored, ElementType type);
/// Leaves rounding to a `simt.narrow`.
Int encode(ThreadBuilder &emit, mlir::Value value, ElementType type,
           Rounding rounding);

// The ways to lower a `simt.narrow`.

/// `narrow` turns a vector of two elements into one integer that holds both.
Int narrowInPairs(ThreadBuilder &emit, mlir::Value value,
                  llvm::function_ref<mlir::Value(mlir::Value pair)> narrow);
/// With an `arith.truncf` for each pair, to bf16 or f16.
Int narrowNatively(ThreadBuilder &emit, mlir::Value value, ElementType type);
/// To bf16. A NaN whose low 16 bits are not zero may be lost.
Int narrowByAddition(ThreadBuilder &emit, mlir::Value value);
/// To any format, with no instruction that only some chips have.
Int narrowPortably(ThreadBuilder &emit, mlir::Value value, ElementType type);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_CONVERSIONS_H
