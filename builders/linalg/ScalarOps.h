// Rewrites a host's scalar ops as ops that a kernel's body may hold.

#ifndef LANEWISE_BUILDERS_LINALG_SCALAROPS_H
#define LANEWISE_BUILDERS_LINALG_SCALAROPS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::importer {

/// A host's scalar as a value of the body: an f32, i32 or i1.
///
/// Arithmetic on 16-bit floats is done in f32. As in C, the excess precision
/// goes at a cast, and also wherever it could decide a comparison.
struct BodyValue {
  mlir::Value value;
  /// `value` may lie between two numbers of the host's type.
  bool hasExcessPrecision = false;
  /// What `value` was rounded from. A store would only round it again.
  mlir::Value unrounded;
};

/// A scalar constant.
mlir::FailureOr<BodyValue> importConstant(mlir::ImplicitLocOpBuilder &builder,
                                          mlir::Attribute constant);

/// One element of the result of an elementwise op. Without `exactCasts`, the
/// rounding of a cast to or from 16 bits is loose (see Roundings.h).
mlir::FailureOr<BodyValue> importOp(mlir::ImplicitLocOpBuilder &builder,
                                    mlir::Operation *op,
                                    mlir::ArrayRef<BodyValue> operands,
                                    bool exactCasts);

/// What `combiner` makes of a starting value, which is the first operand, and
/// of the other operands in all columns of a row.
mlir::FailureOr<BodyValue> importReduction(mlir::ImplicitLocOpBuilder &builder,
                                           mlir::Operation *combiner,
                                           mlir::ArrayRef<BodyValue> operands);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_SCALAROPS_H
