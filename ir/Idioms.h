// Finds the functions that a body spells out, whichever front end wrote it.

#ifndef LANEWISE_IR_IDIOMS_H
#define LANEWISE_IR_IDIOMS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::lw {

/// Marks a rounding that an importer may yet drop. It hides no function.
inline constexpr llvm::StringLiteral looseAttrName = "loose";

/// What `value` is without the loose roundings at its end. Null gives null.
mlir::Value skipLooseRoundings(mlir::Value value);

/// Builds the sigmoid, SiLU or GELU that `op` is the last step of, just before
/// it, or gives null. A whole function has a shorter recipe than its steps, and
/// does not cancel. Identical ops must have been merged.
/// GELU's constants may be off by `constantError`, relative to their size, or
/// by what f32 makes of them.
mlir::Value recogniseFunction(mlir::Operation *op, double constantError = 0);

/// Does so for the whole body, and leaves it in canonical order.
void recogniseFunctions(KernelOp kernel, double constantError = 0);

/// Builds the expm1 or erfc that the sum `op` spells out, as in exp(x) - 1, or
/// gives null. Unlike the sum, these may have a share of the error budget.
mlir::Value recogniseCancellation(mlir::Operation *op);

/// The extremum in `a == b ? a / 2 + b / 2 : max(a, b)`, or null. The longer
/// form differs only in its derivative, which shares a tie.
mlir::Value matchTiedExtremum(mlir::Value value);

/// x * gate(argument), where the argument is x or x * rate. Its derivative by x
/// is the slope of `curve` at the argument, whatever the rate.
struct GatedProduct {
  Curve curve;
  mlir::Value x, argument;
  /// Null stands for 1.
  mlir::Value rate;
};
std::optional<GatedProduct> matchGatedProduct(mlir::arith::MulFOp product);

} // namespace lanewise::lw

#endif // LANEWISE_IR_IDIOMS_H
