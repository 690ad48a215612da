#include "emit/Dispatcher.h"

#include "builders/KernelModule.h"
#include "runtime/Overlap.h"
#include "runtime/Shares.h"

using namespace lanewise;

Dispatcher::Dispatcher(Kernel kernel, std::string target, Loader loader)
    : kernel(std::move(kernel)), target(std::move(target)),
      loader(std::move(loader)), declared(layoutOf(this->kernel.signature())) {}

Arrangement Dispatcher::arrange(const Binding &binding) const {
  // The promise of alignment is about the columns that the caller knows.
  return lanewise::arrange(declared, binding,
                           !kernel.signature().options.aligned);
}

static Result<Kernel> withViews(const Kernel &kernel,
                                const std::vector<View> &views) {
  LW_ASSIGN(KernelModule opened, KernelModule::open(kernel));
  opened.kernel().replaceViews(views);
  return KernelModule::capture(*opened.module);
}

Result<Dispatcher::Loaded *> Dispatcher::findVariant(const Variant &variant) {
  std::lock_guard lock(mutex);
  if (auto found = variants.find(variant); found != variants.end())
    return &found->second;
  LW_ASSIGN(Kernel changed,
            variant.views.empty()
                ? Result<Kernel>(kernel)
                : withViews(kernel, viewsOf(variant, kernel.signature())));
  LW_ASSIGN(CompiledKernel compiled, compile(changed, target));
  LW_ASSIGN(std::unique_ptr<Executable> code, loader(compiled));
  Loaded loaded = {{declared, layoutOf(compiled.signature())}, std::move(code)};
  return &variants.emplace(variant, std::move(loaded)).first->second;
}

Status Dispatcher::launch(const Binding &binding,
                          const Arrangement &arrangement,
                          const Operands &operands,
                          std::span<const uint64_t> scalars, void *stream,
                          unsigned threads) {
  assert(arrangement.needCopies.empty() && "the caller makes the copies");
  LW_TRY(checkOverlap(declared, operands));
  LW_ASSIGN(Loaded * loaded, findVariant(arrangement.variant));
  Launch launch = loaded->writer.write(binding, arrangement, operands, scalars);
  launch.stream = stream;
  return runInShares(*loaded->code, loaded->writer.layout(), launch, threads);
}
