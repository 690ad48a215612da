#include "targets/llvm/MachineCode.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Target/TargetMachine.h"

#include <map>

using namespace lanewise;

using PassNames = std::vector<std::string>;

/// A machine fills its tables of registers as it first compiles, which takes as
/// long as a small kernel. It is not thread-safe, so each thread keeps its own.
Result<llvm::TargetMachine *> lanewise::getMachine(const LlvmChip &chip) {
  thread_local std::map<LlvmChip, std::unique_ptr<llvm::TargetMachine>>
      machines;
  std::unique_ptr<llvm::TargetMachine> &machine = machines[chip];
  if (machine)
    return machine.get();
  initializeLlvmTargets();
  llvm::Triple triple(chip.triple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return internalError(error);
  llvm::TargetOptions options;
  // Recipes place every multiply-add.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine.reset(target->createTargetMachine(triple, chip.cpu, chip.features,
                                            options, llvm::Reloc::PIC_,
                                            std::nullopt, chip.effort));
  return machine.get();
}

/// Two of LLVM's passes take time that grows with the square or the cube of a
/// block's size. They only polish, so a long body goes without them. The
/// scheduler's loss costs about one `s_nop` in fifty instructions.
static PassNames chooseSkippedPasses(llvm::Module &module,
                                     const LlvmChip &chip) {
  PassNames skipped = chip.skippedPasses;
  if (module.getInstructionCount() > 500)
    skipped.emplace_back("PostRA Machine Instruction Scheduler");
  if (module.getInstructionCount() > 2000)
    skipped.emplace_back("CodeGen Prepare");
  return skipped;
}

/// Selecting, scheduling and allocating for x86 take time that grows with the
/// square of a block's size. The pieces are joined again afterwards.
static void splitLongBlocks(llvm::Module &module) {
  constexpr size_t mostInstructions = 600;
  for (llvm::Function &function : module) {
    for (llvm::BasicBlock &block : function) {
      // Each split moves only its own piece, since it is taken from the end.
      for (size_t left =
               std::distance(block.getFirstNonPHIOrDbgOrAlloca(), block.end());
           left > 2 * mostInstructions; left -= mostInstructions - 1)
        block.splitBasicBlock(std::prev(block.end(), mostInstructions));
    }
  }
}

namespace {
class MachinePasses : public llvm::legacy::PassManager {
public:
  explicit MachinePasses(PassNames skipped) : skipped(std::move(skipped)) {}

  void add(llvm::Pass *pass) override {
    if (llvm::is_contained(skipped, pass->getPassName()))
      delete pass;
    else
      PassManager::add(pass);
  }

private:
  PassNames skipped;
};

/// The passes are tied to their stream.
struct Writer {
  explicit Writer(PassNames skipped) : passes(std::move(skipped)) {}

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream{bytes};
  MachinePasses passes;
};
} // namespace

Result<std::string> lanewise::writeMachineCode(llvm::Module &module,
                                               const LlvmChip &chip,
                                               LlvmOutput output) {
  // This comes first, so that the machines outlive the writers.
  LW_ASSIGN(llvm::TargetMachine * machine, getMachine(chip));
  thread_local std::map<std::pair<LlvmChip, PassNames>, std::unique_ptr<Writer>>
      kept;
  PassNames skipped = chooseSkippedPasses(module, chip);
  std::unique_ptr<Writer> fresh;
  bool isObject = output == LlvmOutput::Object;
  std::unique_ptr<Writer> &writer =
      chip.reusesPasses && isObject ? kept[{chip, skipped}] : fresh;
  if (!writer) {
    auto made = std::make_unique<Writer>(skipped);
    machine->Options.MCOptions.AsmVerbose =
        output == LlvmOutput::MarkedAssembly;
    if (machine->addPassesToEmitFile(made->passes, made->stream, nullptr,
                                     isObject
                                         ? llvm::CodeGenFileType::ObjectFile
                                         : llvm::CodeGenFileType::AssemblyFile))
      return internalError("LLVM cannot write this format for " + chip.cpu);
    writer = std::move(made);
  }
  if (module.getTargetTriple().isX86())
    splitLongBlocks(module);
  writer->bytes.clear();
  writer->passes.run(module);
  return std::string(writer->bytes);
}
