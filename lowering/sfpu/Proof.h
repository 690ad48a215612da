// The error budget allows for the worst that every op could do. A body whose
// functions see only one bf16 input has just 65,536 cases, so recipes that the
// budget refuses can be proved good enough by running them all.

#ifndef LANEWISE_LOWERING_SFPU_PROOF_H
#define LANEWISE_LOWERING_SFPU_PROOF_H

#include "lowering/recipes/Recipe.h"

namespace lanewise {

/// The relative error that each function's recipe may have, in the body's
/// order.
using Tolerances = std::vector<double>;

/// Expands a copy of the kernel. Its stores are given their unrounded values.
using TrialExpansion =
    llvm::function_ref<void(lw::KernelOp copy, const Tolerances &)>;

/// Raises the tolerances of `functions` as far as a few trials prove safe.
/// Safe means that each stored value is within the budget of the one that f32
/// recipes give.
Tolerances raiseByProof(lw::KernelOp kernel, recipes::MachineKind machine,
                        llvm::ArrayRef<mlir::Operation *> functions,
                        Tolerances tolerances, TrialExpansion expand);

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_PROOF_H
