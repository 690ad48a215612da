// Runs a body after its recipes, on a model of the machine's arithmetic. Unlike
// a back end, it shows a value before any store has rounded it.

#ifndef LANEWISE_TESTS_LOWERING_INTERPRETER_H
#define LANEWISE_TESTS_LOWERING_INTERPRETER_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise::recipes {

struct MachineModel {
  MachineKind machine;
  /// How many places a GPU's native instructions are off by.
  int nativeError = 0;
};

/// The bits of one value, for each element.
using Column = std::vector<uint32_t>;

/// What the kernel's last store is given, where each load reads the column of
/// its view's index. Uniform ops are not modelled.
Column interpret(lw::KernelOp kernel, MachineModel model,
                 llvm::ArrayRef<Column> inputs);

} // namespace lanewise::recipes

#endif // LANEWISE_TESTS_LOWERING_INTERPRETER_H
