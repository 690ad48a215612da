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

/// If the width were no whole number of vectors, the promise would shorten
/// them, and so change the order of a row's sums.
static bool gainsFromAlignment(const KernelOptions &options,
                               std::string_view target) {
  Result<Target> chip = findTarget(target);
  return chip.ok() && chip->family == TargetFamily::Nvptx &&
         options.width > 0 && options.width % simt::maxVectorColumns == 0;
}

static Result<Kernel> edit(const Kernel &kernel,
                           llvm::function_ref<void(lw::KernelOp)> change) {
  LW_ASSIGN(KernelModule opened, KernelModule::open(kernel));
  change(opened.kernel());
  return KernelModule::capture(*opened.module);
}

/// A variant, whose code is made when a launch first needs it.
class Dispatcher::Compiled {
public:
  Compiled(Dispatcher &owner, Kernel kernel)
      : writer(owner.declared, layoutOf(kernel.signature())), owner(owner),
        kernel(std::move(kernel)),
        mayPromiseAlignment(
            gainsFromAlignment(owner.signature().options, owner.target)) {}

  Result<Executable *> findCode(const Launch &launch);

  const LaunchWriter writer;

private:
  Dispatcher &owner;
  Kernel kernel;
  bool mayPromiseAlignment;
  std::mutex mutex;
  std::unique_ptr<Executable> generalCode, alignedCode;
};

Result<Executable *> Dispatcher::Compiled::findCode(const Launch &launch) {
  bool isAligned =
      mayPromiseAlignment && simt::isAligned(writer.layout(), launch.arguments);
  std::lock_guard lock(mutex);
  std::unique_ptr<Executable> &code = isAligned ? alignedCode : generalCode;
  if (code)
    return code.get();
  LW_ASSIGN(Kernel chosen,
            isAligned
                ? edit(kernel, [](lw::KernelOp op) { op.setAligned(true); })
                : Result<Kernel>(kernel));
  LW_ASSIGN(CompiledKernel compiled, compile(chosen, owner.target));
  LW_ASSIGN(code, owner.loader(compiled));
  return code.get();
}

Dispatcher::Dispatcher(Kernel kernel, std::string target, Loader loader)
    : kernel(std::move(kernel)), target(std::move(target)),
      loader(std::move(loader)), declared(layoutOf(signature())),
      keys(typeKeysOf(this->kernel.spec(), signature())) {}

Dispatcher::~Dispatcher() = default;

Arrangement Dispatcher::arrange(const Binding &binding) const {
  // The promise of alignment is about the columns that the caller knows.
  return lanewise::arrange(declared, binding,
                           !kernel.signature().options.aligned);
}

Result<Dispatcher::Compiled *> Dispatcher::findVariant(const Variant &variant) {
  std::lock_guard lock(mutex);
  std::unique_ptr<Compiled> &found = variants[variant];
  if (found)
    return found.get();
  auto replaceViews = [&](lw::KernelOp op) {
    op.replaceViews(viewsOf(variant, signature()));
  };
  LW_ASSIGN(Kernel changed, variant.views.empty() ? Result<Kernel>(kernel)
                                                  : edit(kernel, replaceViews));
  found = std::make_unique<Compiled>(*this, std::move(changed));
  return found.get();
}

Status Dispatcher::loadDeclared() {
  LW_ASSIGN(Compiled * variant, findVariant({}));
  return variant->findCode({std::vector<uint64_t>(declared.parameters.size())})
      .status();
}

Result<Dispatcher::Prepared>
Dispatcher::prepare(const Binding &binding, const Arrangement &arrangement,
                    const Operands &operands,
                    std::span<const uint64_t> scalars) {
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
    return Prepared();
  LW_ASSIGN(Compiled * variant, findVariant(arrangement.variant));
  return Prepared{
      variant, variant->writer.write(binding, arrangement, operands, scalars)};
}

const Layout &Dispatcher::Prepared::layout() const {
  return variant->writer.layout();
}

Status Dispatcher::Prepared::run(
    void *stream, Workers workers,
    llvm::function_ref<Result<void *>(uint64_t)> allocate) && {
  if (!variant)
    return {};
  LW_ASSIGN(Executable * code, variant->findCode(launch));
  launch.stream = stream;
  if (!layout().sums.empty()) {
    LW_ASSIGN(void *workspace, allocate(code->workspaceBytes(launch)));
    launch.arguments[layout().workspace.index()] =
        reinterpret_cast<uintptr_t>(workspace);
  }
  return runInShares(*code, layout(), launch, workers);
}

Result<uint64_t> Dispatcher::measureWorkspace(const Binding &binding,
                                              const Arrangement &arrangement,
                                              const Operands &operands) {
  if (isEmpty(declared, binding))
    return 0;
  LW_ASSIGN(Compiled * variant, findVariant(arrangement.variant));
  std::vector<uint64_t> scalars(declared.scalars.size());
  Launch launch =
      variant->writer.write(binding, arrangement, operands, scalars);
  LW_ASSIGN(Executable * code, variant->findCode(launch));
  return code->workspaceBytes(launch);
}
