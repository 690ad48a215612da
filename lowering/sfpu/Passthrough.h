// Kernels that store their input as it is on one side of a bound, as ReLU and
// ELU do. The SFPU then stores only the other side, under a flag, and the input
// stays in Dst: exact, and with its NaN.

#ifndef LANEWISE_LOWERING_SFPU_PASSTHROUGH_H
#define LANEWISE_LOWERING_SFPU_PASSTHROUGH_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise {

class Passthrough {
public:
  /// If the kernel is of that kind, makes it store the other side everywhere,
  /// computed from a second load of the input.
  static std::optional<Passthrough> split(lw::KernelOp kernel);

  /// That load, and the values of it whose results are kept.
  mlir::Value changedInput() const { return changed; }
  FloatRange narrow(FloatRange range, recipes::MachineKind machine) const;

  /// `result` on its side of the bound, and the input on the other.
  mlir::Value join(recipes::RecipeBuilder &e, mlir::Value result) const;

private:
  bool passesNaN(recipes::MachineKind machine) const;

  mlir::Value input, changed;
  /// The input changes strictly below this, or strictly above.
  float bound = 0;
  bool changesBelow = true;
  /// Whether the other side is a product, which makes a NaN of a NaN.
  bool isProduct = false;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_PASSTHROUGH_H
