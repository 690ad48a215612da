// The walk over a body that puts each function's recipe in its place.

#ifndef LANEWISE_LOWERING_EXPANSION_H
#define LANEWISE_LOWERING_EXPANSION_H

#include "lowering/recipes/Recipe.h"

namespace lanewise {

using ChosenRecipes = llvm::DenseMap<mlir::Operation *, recipes::Recipe>;

/// A kind of machine derives from this class, to add what only it needs.
class Expansion {
public:
  Expansion(lw::KernelOp kernel, recipes::MachineKind machine)
      : kernel(kernel), builder(kernel.getLoc(), kernel.getContext()),
        e(builder, builder.getF32Type(), machine) {}
  virtual ~Expansion() = default;

  void run();

protected:
  /// Gives each function the cheapest recipe that its tolerance allows.
  virtual void chooseRecipes();
  /// For each of `functions`, the relative error that its uses allow.
  virtual std::vector<double>
  findTolerances(llvm::ArrayRef<mlir::Operation *> functions);
  virtual void lowerStore(lw::StoreOp store) = 0;
  /// Folds or expands any other op. The builder stands just before it.
  virtual void lower(mlir::Operation *op);
  /// What takes the place of an op that does not fold. Null if the op stays.
  virtual mlir::Value expand(mlir::Operation *op);
  virtual mlir::Value expandFunction(mlir::Operation *function,
                                     const recipes::Recipe &recipe) = 0;

  lw::KernelOp kernel;
  mlir::ImplicitLocOpBuilder builder;
  recipes::RecipeBuilder e;
  ChosenRecipes chosen;

private:
  void replace(mlir::Operation *op, mlir::Value replacement);

  Premises premises;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_EXPANSION_H
