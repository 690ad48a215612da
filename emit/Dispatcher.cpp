#include "emit/Dispatcher.h"

#include "builders/KernelModule.h"
#include "builders/library/TypeKeys.h"
#include "runtime/Abi.h"
#include "runtime/Overlap.h"
#include "runtime/Shares.h"
#include "support/Text.h"

using namespace lanewise;

Dispatcher::Loader Dispatcher::loadOnto(Device device) {
  return [device = std::move(device)](const CompiledKernel &compiled)
             -> Result<std::unique_ptr<Executable>> {
    LW_ASSIGN(Artifact artifact, compiled.artifact());
    return load(artifact, device);
  };
}

/// With any other width, the promise would change the order of a row's sums.
static bool gainsFromAlignment(const KernelOptions &options,
                               std::string_view target) {
  Result<Target> chip = findTarget(target);
  return chip.ok() && chip->family != TargetFamily::Cpu && options.width > 0 &&
         options.width % simt::maxVectorColumns == 0;
}

Dispatcher::Dispatcher(Kernel kernel, std::string target, Loader loader)
    : kernel(std::move(kernel)), target(std::move(target)),
      loader(std::move(loader)), declared(layoutOf(signature())),
      keys(typeKeysOf(this->kernel.spec(), signature())),
      mayPromiseAlignment(
          gainsFromAlignment(signature().options, this->target)) {}

Arrangement Dispatcher::arrange(const Binding &binding) const {
  // The promise of alignment is about the columns that the caller knows.
  return lanewise::arrange(declared, binding,
                           !kernel.signature().options.aligned);
}

static Result<Kernel> edit(const Kernel &kernel,
                           llvm::function_ref<void(lw::KernelOp)> change) {
  LW_ASSIGN(KernelModule opened, KernelModule::open(kernel));
  change(opened.kernel());
  return KernelModule::capture(*opened.module);
}

Result<Dispatcher::Loaded *> Dispatcher::findVariant(const Variant &variant) {
  std::lock_guard lock(mutex);
  if (auto found = variants.find(variant); found != variants.end())
    return &found->second;
  Kernel changed = kernel;
  if (!variant.views.empty()) {
    LW_ASSIGN(changed, edit(kernel, [&](lw::KernelOp op) {
                op.replaceViews(viewsOf(variant, signature()));
              }));
  }
  Loaded loaded = {changed, {declared, layoutOf(changed.signature())}};
  return &variants.emplace(variant, std::move(loaded)).first->second;
}

Result<Executable *> Dispatcher::findCode(Loaded &loaded,
                                          const Launch &launch) {
  bool isAligned = mayPromiseAlignment &&
                   simt::isAligned(loaded.writer.layout(), launch.arguments);
  std::lock_guard lock(mutex);
  std::unique_ptr<Executable> &code =
      isAligned ? loaded.alignedCode : loaded.code;
  if (code)
    return code.get();
  Kernel promising = loaded.kernel;
  if (isAligned) {
    LW_ASSIGN(promising,
              edit(promising, [](lw::KernelOp op) { op.setAligned(true); }));
  }
  LW_ASSIGN(CompiledKernel compiled, compile(promising, target));
  LW_ASSIGN(code, loader(compiled));
  return code.get();
}

Status Dispatcher::loadDeclared() {
  LW_ASSIGN(Loaded * loaded, findVariant({}));
  return findCode(*loaded, {std::vector<uint64_t>(declared.parameters.size())})
      .status();
}

Status
Dispatcher::launch(const Binding &binding, const Arrangement &arrangement,
                   const Operands &operands, std::span<const uint64_t> scalars,
                   void *stream, Workers workers,
                   llvm::function_ref<Result<void *>(uint64_t)> allocate) {
  assert(arrangement.needCopies.empty() && "the caller makes the copies");
  // With no columns nothing runs, so no result for a row would be written. A
  // saved one is only for the backward kernel, which then does not run either.
  for (size_t index = 0; arrangement.width == 0 && index < operands.size();
       ++index)
    if (const IndexMap &map = declared.tensors[index];
        !map.isGiven() && !map.isSummed && !signature().views[map.view].saved &&
        operands[index] && elementCount(operands[index]->shape) > 0)
      return invalidArgument(
          formatText("{0} cannot give '{1}' for rows with no columns",
                     signature().name, map.name));
  LW_TRY(checkOverlap(declared, operands, scalars));
  if (isEmpty(declared, binding))
    return {};
  LW_ASSIGN(Loaded * loaded, findVariant(arrangement.variant));
  Launch launch = loaded->writer.write(binding, arrangement, operands, scalars);
  launch.stream = stream;
  LW_ASSIGN(Executable * code, findCode(*loaded, launch));
  const Layout &layout = loaded->writer.layout();
  if (!layout.sums.empty()) {
    LW_ASSIGN(void *workspace, allocate(code->workspaceBytes(launch)));
    launch.arguments[layout.workspace.index()] =
        reinterpret_cast<uintptr_t>(workspace);
  }
  return runInShares(*code, layout, launch, workers);
}

Result<uint64_t> Dispatcher::measureWorkspace(const Binding &binding,
                                              const Arrangement &arrangement,
                                              const Operands &operands) {
  if (isEmpty(declared, binding))
    return 0;
  LW_ASSIGN(Loaded * loaded, findVariant(arrangement.variant));
  std::vector<uint64_t> scalars(declared.scalars.size());
  Launch launch = loaded->writer.write(binding, arrangement, operands, scalars);
  LW_ASSIGN(Executable * code, findCode(*loaded, launch));
  return code->workspaceBytes(launch);
}
