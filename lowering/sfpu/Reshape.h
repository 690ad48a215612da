// Brings the spellings of a piecewise function to the form that is cheapest on
// the SFPU: one select, with each constant factor inside its arms.
//
//   s * (max(x, 0) + min(a * expm1(x), 0)) -> x < 0 ? (s * a) * expm1(x) : s *
//   x

#ifndef LANEWISE_LOWERING_SFPU_RESHAPE_H
#define LANEWISE_LOWERING_SFPU_RESHAPE_H

#include "lowering/RangeAnalysis.h"

namespace lanewise {

/// A product for a division by a constant, or the operand that a minimum or
/// maximum gives but for the sign of a zero. Otherwise null.
mlir::Value foldForSfpu(mlir::Operation *op, const RangeAnalysis &ranges);

/// Makes a select of each sum whose terms vanish on opposite sides of zero.
void splitSumsBySign(lw::KernelOp kernel);

inline bool isRoundedToBf16(lw::StoreOp store) {
  return store.getView().type == ElementType::BF16 && !store.getTruncate() &&
         !store.getView().summed;
}

/// The values that reach only such stores, and only as factors.
llvm::DenseSet<mlir::Value> findStoredFactors(lw::KernelOp kernel);

/// Joins constant factors whose roundings a bf16 store will hide.
void mergeScalings(lw::KernelOp kernel);

/// Where both arms of a select would keep a NaN, gives it to the one that does
/// so for free.
void sendNaNsToPlainArms(lw::KernelOp kernel);

/// The comparisons with zero that may go by the sign bit alone, because both
/// arms of their select give zero there.
llvm::DenseSet<mlir::Operation *> findSignTests(lw::KernelOp kernel);

/// Whether `value` is certain to be zero, given these ranges.
bool vanishes(const RangeAnalysis &ranges, mlir::Value value);

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_RESHAPE_H
