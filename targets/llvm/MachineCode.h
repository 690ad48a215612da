// LLVM's target machines, and the passes that make their code.

#ifndef LANEWISE_TARGETS_LLVM_MACHINECODE_H
#define LANEWISE_TARGETS_LLVM_MACHINECODE_H

#include "targets/llvm/CodeGenerator.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace lanewise {

/// It belongs to the calling thread.
Result<llvm::TargetMachine *> getMachine(const LlvmChip &chip);

/// Errors in the module go to its context's handler.
Result<std::string> writeMachineCode(llvm::Module &module, const LlvmChip &chip,
                                     LlvmOutput output);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_MACHINECODE_H
