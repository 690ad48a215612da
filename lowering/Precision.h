// Finds how inexact each function of a body may be.

#ifndef LANEWISE_LOWERING_PRECISION_H
#define LANEWISE_LOWERING_PRECISION_H

#include "lowering/recipes/Recipe.h"

namespace lanewise {

/// Rounding to a 16-bit type takes half of the last place, and leaves the other
/// half as a budget of relative error. It can go to the functions whose errors
/// reach the store without being amplified: nothing passes a sum that can
/// cancel, or a comparison with anything but zero. The factors of a product
/// share it in whichever way saves the most cycles.
class Precision {
public:
  Precision(lw::KernelOp kernel, recipes::MachineKind machine);

  /// The relative error that the recipe of `function` may have; 0 if it must be
  /// accurate to f32.
  double toleranceOf(mlir::Operation *function) const {
    return tolerances.lookup(function);
  }

private:
  /// The cycles that a value's recipes take, if it may have this error.
  struct Offer {
    double error = 0;
    double cycles = 0;
  };
  /// By rising error, and so by falling cycles.
  using Offers = llvm::SmallVector<Offer, 2>;
  /// Operands whose errors add up. An op has the error of its worst term.
  using Term = llvm::SmallVector<mlir::Value, 2>;

  static Offers combine(const Offers &a, const Offers &b, bool errorsAdd);
  Offers ownOffers(mlir::Operation *op) const;
  llvm::SmallVector<Term, 2> termsOf(mlir::Operation *op) const;
  void collectOffers(mlir::Operation *op);
  void spend(mlir::Operation *op, double budget);

  recipes::MachineKind machine;
  Premises premises;
  RangeAnalysis ranges;
  Uniformity uniformity;
  llvm::DenseMap<mlir::Value, Offers> offers;
  llvm::DenseMap<mlir::Value, double> budgets;
  llvm::DenseMap<mlir::Operation *, double> tolerances;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_PRECISION_H
