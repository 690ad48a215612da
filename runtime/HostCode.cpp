#include "runtime/HostCode.h"

#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Object/ObjectFile.h"

#include <cmath>
#include <dlfcn.h>

using namespace lanewise;

namespace {
/// The sections lie together, so that 32-bit offsets reach between them.
struct Memory : llvm::SectionMemoryManager {
  explicit Memory(std::map<std::string, void *> imports)
      : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true),
        imports(std::move(imports)) {}

  uint64_t getSymbolAddress(const std::string &name) override {
    auto found = imports.find(name);
    return reinterpret_cast<uintptr_t>(
        found != imports.end() ? found->second
                               : ::dlsym(RTLD_DEFAULT, name.c_str()));
  }

  std::map<std::string, void *> imports;
};
} // namespace

Result<HostCode> lanewise::linkHostCode(std::string_view object,
                                        const std::string &symbol,
                                        std::map<std::string, void *> imports) {
  auto add = [&](const char *name, auto *function) {
    imports[name] = reinterpret_cast<void *>(function);
  };
  // LLVM calls these on a processor that lacks FMA or F16C.
  add("fmaf", +[](float a, float b, float c) { return std::fma(a, b, c); });
  add("__extendhfsf2", +[](_Float16 x) { return static_cast<float>(x); });
  add("__truncsfhf2", +[](float x) { return static_cast<_Float16>(x); });

  auto file = llvm::object::ObjectFile::createObjectFile({object, symbol});
  if (!file)
    return invalidArgument(llvm::toString(file.takeError()));
  auto memory = std::make_shared<Memory>(std::move(imports));
  llvm::RuntimeDyld linker(*memory, *memory);
  linker.loadObject(**file);
  if (!linker.hasError())
    linker.resolveRelocations();
  std::string error = linker.getErrorString().str();
  void *address = linker.getSymbolLocalAddress(symbol);
  if (linker.hasError() || memory->finalizeMemory(&error) || !address)
    return invalidArgument("cannot link " + symbol + ": " + error);
  return HostCode(memory, reinterpret_cast<HostCode::element_type *>(address));
}
