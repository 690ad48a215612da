// Runs a body after its recipes, on a model of the machine's arithmetic. Unlike
// a back end, it shows a value before any store has rounded it.

#ifndef LANEWISE_LOWERING_INTERPRETER_H
#define LANEWISE_LOWERING_INTERPRETER_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise::recipes {

/// The bits of one value, for each element.
using Column = std::vector<uint32_t>;

/// Gives the result of a load, or of another op that has no exact model, from
/// its operands. An empty column stands for none.
using OtherOps = llvm::function_ref<Column(mlir::Operation *,
                                           llvm::ArrayRef<const Column *>)>;

/// What each store is given, for `size` elements. Nothing if some op has no
/// result. Uniform ops are not modelled.
std::optional<std::vector<Column>> interpret(lw::KernelOp kernel,
                                             MachineKind machine, size_t size,
                                             OtherOps others);

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_INTERPRETER_H
