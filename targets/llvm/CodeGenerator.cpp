#include "targets/llvm/CodeGenerator.h"

#include "ir/Diagnostics.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <mutex>

using namespace lanewise;

void lanewise::initializeLlvmTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    for (auto initialize :
         {LLVMInitializeAMDGPUTarget, LLVMInitializeAMDGPUTargetMC,
          LLVMInitializeAMDGPUAsmPrinter, LLVMInitializeNVPTXTarget,
          LLVMInitializeNVPTXTargetMC, LLVMInitializeNVPTXAsmPrinter,
          LLVMInitializeX86Target, LLVMInitializeX86TargetMC,
          LLVMInitializeX86AsmPrinter})
      initialize();
  });
}

/// A machine fills its tables of registers as it first compiles, which takes as
/// long as a small kernel. It is not thread-safe, so each thread keeps its own.
static Result<llvm::TargetMachine *> getMachine(const LlvmChip &chip) {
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

static Result<std::unique_ptr<llvm::Module>>
translate(mlir::ModuleOp module, llvm::LLVMContext &context) {
  mlir::registerBuiltinDialectTranslation(*module.getContext());
  mlir::registerLLVMDialectTranslation(*module.getContext());
  std::unique_ptr<llvm::Module> result;
  LW_TRY(captureErrors(module.getContext(), StatusCode::Internal, [&] {
    result = mlir::translateModuleToLLVMIR(module, context, "lanewise");
    return mlir::success(result != nullptr);
  }));
  return result;
}

namespace {
struct Diagnostics {
  std::string error;
  uint64_t stackBytes = 0;
};
} // namespace

/// Without a handler, LLVM prints its diagnostics and exits on an error.
static void record(const llvm::DiagnosticInfo *diagnostic, void *context) {
  auto &diagnostics = *static_cast<Diagnostics *>(context);
  llvm::raw_string_ostream stream(diagnostics.error);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  if (diagnostic->getSeverity() == llvm::DS_Error)
    diagnostic->print(printer);
  else if (auto *frame =
               llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(diagnostic))
    diagnostics.stackBytes = frame->getStackSize();
}

namespace {
/// Two of LLVM's passes take time that grows with the square or the cube of a
/// block's size. They only polish, so a long body goes without them.
class MachinePasses : public llvm::legacy::PassManager {
public:
  explicit MachinePasses(llvm::Module &module)
      : isLong(module.getInstructionCount() > 2000) {}

  void add(llvm::Pass *pass) override {
    llvm::StringRef name = pass->getPassName();
    if (isLong && (name == "CodeGen Prepare" ||
                   name == "PostRA Machine Instruction Scheduler"))
      delete pass;
    else
      PassManager::add(pass);
  }

private:
  bool isLong;
};
} // namespace

Result<GeneratedCode>
lanewise::generateCode(mlir::ModuleOp module, const LlvmChip &chip,
                       LlvmOutput output,
                       llvm::function_ref<void(llvm::Module &)> adjust) {
  LW_ASSIGN(llvm::TargetMachine * machine, getMachine(chip));
  Diagnostics diagnostics;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(record, &diagnostics);
  LW_ASSIGN(auto translated, translate(module, context));
  translated->setTargetTriple(machine->getTargetTriple());
  translated->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : translated->getFunctionDefs()) {
    function.addFnAttr("target-cpu", chip.cpu);
    if (output != LlvmOutput::Ir)
      function.addFnAttr("warn-stack-size", "0");
  }
  adjust(*translated);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  MachinePasses passes(*translated);
  if (output == LlvmOutput::Ir)
    translated->print(stream, nullptr);
  else if (machine->addPassesToEmitFile(
               passes, stream, nullptr,
               output == LlvmOutput::Object
                   ? llvm::CodeGenFileType::ObjectFile
                   : llvm::CodeGenFileType::AssemblyFile))
    return internalError("LLVM cannot write this format for " + chip.cpu);
  passes.run(*translated);
  if (!diagnostics.error.empty())
    return internalError(diagnostics.error);
  return GeneratedCode{std::string(bytes), diagnostics.stackBytes};
}

void lanewise::keepMainPath(llvm::Module &module) {
  for (llvm::Function &function : module.getFunctionDefs())
    for (llvm::BasicBlock &block : function)
      if (auto *branch = llvm::dyn_cast<llvm::BranchInst>(&block.back());
          branch && branch->hasMetadata(llvm::LLVMContext::MD_prof))
        branch->setSuccessor(1, &function.back());
}
