// Finds the values that are the same for every element of a launch.

#ifndef LANEWISE_LOWERING_UNIFORMITY_H
#define LANEWISE_LOWERING_UNIFORMITY_H

#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// Whether plain C can evaluate `op` exactly, without a libm: an `arith` op,
/// `math.absf` or `math.copysign`.
bool isElementary(mlir::Operation *op);

/// Scalars are uniform, and so is an elementary op on uniform operands. Recipes
/// leave such ops alone, and back ends evaluate them in exact IEEE f32, so they
/// are the same on every target.
class Uniformity {
public:
  Uniformity() = default;
  explicit Uniformity(lw::KernelOp kernel);

  /// Takes in one more op, after those that define its operands.
  void visit(mlir::Operation *op);

  bool isUniform(mlir::Value value) const { return uniform.contains(value); }

private:
  llvm::DenseSet<mlir::Value> uniform;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_UNIFORMITY_H
