// What the programs of the AMDGPU, NVPTX and CPU back ends have in common.

#ifndef LANEWISE_TARGETS_LLVM_LLVMPROGRAM_H
#define LANEWISE_TARGETS_LLVM_LLVMPROGRAM_H

#include "lanewise/targets/Backend.h"
#include "mlir/IR/BuiltinOps.h"
#include "runtime/Abi.h"
#include "targets/llvm/CodeGenerator.h"

namespace lanewise {

class LlvmProgram : public Program {
public:
  /// `module` has been through `simt::addLoweringPasses`.
  LlvmProgram(mlir::ModuleOp module, const Signature &signature,
              const Target &target, LlvmChip chip);

  /// Llvm, Asm and Object.
  Result<std::string> emit(Format format, const ScalarValues &) override;
  /// The symbol, the arguments and the launch rule.
  Result<Json> describe() override;
  Result<std::unique_ptr<Executable>> load() override;
  Result<Artifact> artifact() override;

protected:
  virtual void adjust(llvm::Module &) const {}

  Result<std::string> generate(LlvmOutput output);
  /// The elements of one written view that a thread with whole vectors stores.
  unsigned countElementsPerThread() const;

  Signature signature;
  Target target;
  simt::Schedule schedule;
  simt::KernelAbi abi;
  /// Known once machine code has been generated.
  uint64_t stackBytes = 0;

private:
  mlir::ModuleOp module;
  LlvmChip chip;
};

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_LLVMPROGRAM_H
