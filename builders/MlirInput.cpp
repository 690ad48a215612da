#include "lanewise/builders/MlirInput.h"

#include "builders/KernelModule.h"
#include "builders/library/CommonKeys.h"
#include "ir/Diagnostics.h"
#include "ir/ModuleText.h"
#include "lanewise/builders/linalg/Import.h"
#include "mlir/InitAllDialects.h"
#include "support/Text.h"

using namespace mlir;
using namespace lanewise;

static Result<FunctionOpInterface>
chooseFunction(ArrayRef<FunctionOpInterface> functions, const KeyMap &keys) {
  if (functions.size() == 1)
    return functions.front();
  std::vector<std::string> names;
  auto wanted = keys.find("name");
  for (FunctionOpInterface function : functions) {
    if (wanted != keys.end() && function.getName() == wanted->second)
      return function;
    names.push_back(function.getName().str());
  }
  return wanted == keys.end()
             ? invalidArgument("there are several functions, so give name=; "
                               "valid choices: " +
                               listChoices(names))
             : unknownChoice("function", wanted->second, names);
}

static Result<Kernel> importFunction(FunctionOpInterface function,
                                     const KeyMap &keys) {
  auto given = keys.find("name");
  StringRef name = given == keys.end() ? function.getName() : given->second;
  OwningOpRef<ModuleOp> module = lw::createModule(*function.getContext());
  LW_TRY(captureErrors(function.getContext(), StatusCode::Unsupported, [&] {
    return LogicalResult(importLinalg(function, *module, name));
  }));
  return KernelModule::capture(*module);
}

static Result<Kernel> applyKeys(const Kernel &kernel, const KeyMap &keys) {
  KeyReader reader(keys);
  const Signature &signature = kernel.signature();
  CommonKeys common = readCommonKeys(reader, signature.name, signature.options);
  LW_TRY(reader.finish());

  LW_ASSIGN(KernelModule source, KernelModule::open(kernel));
  lw::KernelOp op = source.kernel();
  op.setSymName(common.name);
  op.setFast(common.options.accuracy == Accuracy::Fast);
  op.setAssumeFinite(common.options.assumeFinite);
  op.setAligned(common.options.aligned);
  op.setReplaySlots(common.options.replaySlots);
  if (common.options.dstMode == DstChoice::Auto)
    op.removeDstModeAttr();
  else
    op.setDstMode(nameOf(common.options.dstMode));
  op.replaceDeviceScalars(common.options.deviceScalars);
  LW_ASSIGN(Kernel changed, KernelModule::capture(*source.module));
  return common.backward ? changed.backward(common.gradients) : changed;
}

static Result<Kernel> findKernel(ModuleOp module, std::string_view fileName,
                                 const KeyMap &keys) {
  auto functions = llvm::filter_to_vector(
      module.getOps<FunctionOpInterface>(),
      [](FunctionOpInterface function) { return !function.isExternal(); });
  if (functions.empty() || !module.getOps<lw::KernelOp>().empty())
    return KernelModule::capture(module);
  Result<FunctionOpInterface> function = chooseFunction(functions, keys);
  LW_TRY(function.status().in(fileName));
  return importFunction(*function, keys);
}

Result<Kernel> lanewise::readMlirKernel(std::string_view text,
                                        std::string_view fileName,
                                        const KeyMap &keys) {
  // With every dialect known, an op that is not compiled is named as such.
  std::unique_ptr<MLIRContext> context = lw::createContext();
  registerAllDialects(*context);
  LW_ASSIGN(auto module, parseModule(text, fileName, *context));
  LW_ASSIGN(Kernel kernel, findKernel(*module, fileName, keys));
  return keys.empty() ? kernel : applyKeys(kernel, keys);
}
