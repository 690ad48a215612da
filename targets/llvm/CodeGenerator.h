// From the llvm dialect to LLVM IR and machine code.

#ifndef LANEWISE_TARGETS_LLVM_CODEGENERATOR_H
#define LANEWISE_TARGETS_LLVM_CODEGENERATOR_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/CodeGen.h"

#include <vector>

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
  /// By the names that `llc -debug-pass=Structure` prints.
  std::vector<std::string> skippedPasses;
  /// Whether the passes that made one object can make the next, with the same
  /// result as new ones. Setting them up takes a quarter of a small compile.
  bool reusesPasses = false;

  auto operator<=>(const LlvmChip &) const = default;
};

/// `cpu` is a level such as x86-64-v3, a processor, or empty for this machine.
LlvmChip describeX86(const std::string &cpu);

enum class LlvmOutput {
  Ir,
  Assembly,
  /// With the comments that `keepMainPath` reads.
  MarkedAssembly,
  Object
};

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

/// May be called any number of times, from any thread.
void initializeLlvmTargets();

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_CODEGENERATOR_H
