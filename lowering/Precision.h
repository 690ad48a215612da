// Finds how inexact each function of a body may be.

#ifndef LANEWISE_LOWERING_PRECISION_H
#define LANEWISE_LOWERING_PRECISION_H

#include "lowering/RangeAnalysis.h"

namespace lanewise {

/// Rounding to a 16-bit type takes half of the last place, and leaves the other
/// half as a budget of relative error. The analysis hands it from each store
/// back through the ops that cannot amplify such an error. The factors of a
/// product share it, and nothing passes a sum that can cancel or a comparison.
class Precision {
public:
  explicit Precision(lw::KernelOp kernel);

  /// The relative error that the recipe of `function` may have; 0 if it must be
  /// accurate to f32.
  double toleranceOf(mlir::Operation *function) const {
    return tolerances.lookup(function);
  }

private:
  void distribute(mlir::Operation *op, double budget);
  /// Each operand's part of the budget that `op` has for its operands.
  llvm::SmallVector<double, 3> sharesOf(mlir::Operation *op) const;

  RangeAnalysis ranges;
  /// The values that some function goes into.
  llvm::DenseSet<mlir::Value> inexact;
  llvm::DenseMap<mlir::Value, double> budgets;
  llvm::DenseMap<mlir::Operation *, double> tolerances;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_PRECISION_H
