// From the llvm dialect to LLVM IR and machine code.

#ifndef LANEWISE_TARGETS_LLVM_CODEGENERATOR_H
#define LANEWISE_TARGETS_LLVM_CODEGENERATOR_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Module;
} // namespace llvm
namespace mlir {
class ModuleOp;
} // namespace mlir

namespace lanewise {

/// As LLVM names it. An unknown name would abort, so these come from tables.
struct LlvmChip {
  std::string triple;
  std::string cpu;
  std::string features;
  llvm::CodeGenOptLevel effort = llvm::CodeGenOptLevel::Default;

  auto operator<=>(const LlvmChip &) const = default;
};

enum class LlvmOutput { Ir, Assembly, Object };

struct GeneratedCode {
  std::string bytes;
  /// A thread's frame, which on a GPU is scratch memory. Zero for IR.
  uint64_t stackBytes = 0;
};

/// `adjust` may change the translated module. No IR pipeline runs: the lowering
/// leaves nothing for one to do, and it would double the compile time.
Result<GeneratedCode>
generateCode(mlir::ModuleOp module, const LlvmChip &chip, LlvmOutput output,
             llvm::function_ref<void(llvm::Module &)> adjust);

/// Sends the rare side of each marked branch to the function's last block,
/// which returns. The branch's test stays.
void keepMainPath(llvm::Module &module);

/// May be called any number of times, from any thread.
void initializeLlvmTargets();

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_CODEGENERATOR_H
