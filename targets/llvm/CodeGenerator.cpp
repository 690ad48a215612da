#include "targets/llvm/CodeGenerator.h"

#include "ir/Diagnostics.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "targets/llvm/MachineCode.h"
#include "targets/llvm/MainPath.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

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

LlvmChip lanewise::describeX86(const std::string &cpu) {
  llvm::SubtargetFeatures features;
  if (cpu.empty())
    for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  // With this part of AVX-512, LLVM 22 lowers a scalar minimum or maximum to a
  // vfpclass that tests for quiet NaNs alone, and so loses a signalling one.
  features.AddFeature("avx512dq", /*Enable=*/false);
  return {"x86_64-unknown-linux-gnu",
          cpu.empty() ? llvm::sys::getHostCPUName().str() : cpu,
          features.getString()};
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
    // A user's own compiler must leave the same features out.
    if (machine->getTargetTriple().isX86())
      function.addFnAttr("target-features", chip.features);
    if (output != LlvmOutput::Ir)
      function.addFnAttr("warn-stack-size", "0");
  }
  adjust(*translated);
  if (output == LlvmOutput::MarkedAssembly)
    markMainPath(*translated);

  std::string bytes;
  if (output == LlvmOutput::Ir) {
    llvm::raw_string_ostream stream(bytes);
    translated->print(stream, nullptr);
  } else {
    LW_ASSIGN(bytes, writeMachineCode(*translated, chip, output));
  }
  if (!diagnostics.error.empty())
    return internalError(diagnostics.error);
  return GeneratedCode{std::move(bytes), diagnostics.stackBytes};
}
