#include "lanewise/builders/MlirInput.h"

#include "builders/KernelModule.h"
#include "builders/library/CommonKeys.h"
#include "ir/Diagnostics.h"
#include "ir/ModuleText.h"
#include "lanewise/builders/linalg/Import.h"
#include "mlir/InitAllDialects.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"

using namespace mlir;
using namespace lanewise;

/// Without `name=`, a private function is taken for a helper.
static Result<SymbolOpInterface> choose(ArrayRef<SymbolOpInterface> symbols,
                                        std::string_view what,
                                        const KeyMap &keys) {
  std::vector<std::string> names;
  auto wanted = keys.find("name");
  for (SymbolOpInterface symbol : symbols) {
    if (symbols.size() == 1 ||
        (wanted != keys.end() && symbol.getName() == wanted->second))
      return symbol;
    names.push_back(symbol.getName().str());
  }
  if (wanted != keys.end())
    return unknownChoice(what, wanted->second, names);
  auto visible = llvm::filter_to_vector(
      symbols, [](SymbolOpInterface symbol) { return !symbol.isPrivate(); });
  if (visible.size() == 1)
    return visible.front();
  return invalidArgument(
      formatText("there are several {0}s, so give name=; valid choices: {1}",
                 what, listChoices(names)));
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
  return common.derive(changed);
}

static Result<Kernel> findKernel(ModuleOp module, std::string_view fileName,
                                 const KeyMap &keys) {
  SmallVector<SymbolOpInterface> kernels, functions;
  for (lw::KernelOp kernel : module.getOps<lw::KernelOp>())
    kernels.push_back(kernel);
  for (FunctionOpInterface function : module.getOps<FunctionOpInterface>())
    if (!function.isExternal())
      functions.push_back(function);
  if (functions.empty())
    return KernelModule::capture(module);
  Result<SymbolOpInterface> chosen = kernels.empty()
                                         ? choose(functions, "function", keys)
                                         : choose(kernels, "kernel", keys);
  LW_TRY(chosen.status().in(fileName));
  if (kernels.empty())
    return importFunction(cast<FunctionOpInterface>(**chosen), keys);
  // What lw-outline leaves: kernels, and the host's code that calls them.
  OwningOpRef<ModuleOp> alone = module.cloneWithoutRegions();
  alone->getBodyRegion().emplaceBlock().push_back((*chosen)->clone());
  return KernelModule::capture(*alone);
}

Result<Kernel> lanewise::readMlirKernel(std::string_view text,
                                        std::string_view fileName,
                                        const KeyMap &keys) {
  StandardFloats standardFloats;
  // With every dialect known, an op that is not compiled is named as such.
  std::unique_ptr<MLIRContext> context = lw::createContext();
  registerAllDialects(*context);
  LW_ASSIGN(auto module, parseModule(text, fileName, *context));
  LW_ASSIGN(Kernel kernel, findKernel(*module, fileName, keys));
  return keys.empty() ? kernel : applyKeys(kernel, keys);
}
