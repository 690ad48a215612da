// The interpreter, with models of the instructions that are not exact.

#ifndef LANEWISE_TESTS_LOWERING_MACHINEMODEL_H
#define LANEWISE_TESTS_LOWERING_MACHINEMODEL_H

#include "lowering/Interpreter.h"

namespace lanewise::recipes {

struct MachineModel {
  MachineKind machine;
  /// How many places a GPU's native instructions are off by.
  int nativeError = 0;
};

/// What the kernel's last store is given, where each load reads the column of
/// its view's index. No angle may be a far one.
Column interpret(lw::KernelOp kernel, MachineModel model,
                 llvm::ArrayRef<Column> inputs);

} // namespace lanewise::recipes

#endif // LANEWISE_TESTS_LOWERING_MACHINEMODEL_H
