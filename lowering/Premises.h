// What a select tells of the ops that only one of its arms uses. In
// `x > 0 ? x : expm1(x)`, the recipe of expm1 may assume that x is not
// positive.

#ifndef LANEWISE_LOWERING_PREMISES_H
#define LANEWISE_LOWERING_PREMISES_H

#include "ir/FloatRange.h"
#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// An op's result reaches a store only where `subject` lies in `range`.
struct Premise {
  /// Null if nothing is known.
  mlir::Value subject;
  FloatRange range;
};

/// Wherever an op's result matters, the premises of its operands hold too.
using Premises = llvm::DenseMap<mlir::Operation *, Premise>;

Premises findPremises(lw::KernelOp kernel);

} // namespace lanewise

#endif // LANEWISE_LOWERING_PREMISES_H
