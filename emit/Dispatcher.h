// Runs a kernel on tensors of any layout. It compiles a variant of the kernel
// for each kind of strides that it meets, but never for sizes or scalars.
//
// Most of an NVIDIA kernel's code is for misaligned tensors, and so is most of
// the time that the driver takes to load it. With a fixed width, no size can
// misalign a row. Such a kernel gets that code only when a tensor needs it.

#ifndef LANEWISE_EMIT_DISPATCHER_H
#define LANEWISE_EMIT_DISPATCHER_H

#include "lanewise/emit/Compile.h"
#include "runtime/Arrange.h"
#include "runtime/Workers.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>
#include <mutex>

namespace lanewise {

/// Any number of threads may use one at once.
class Dispatcher {
public:
  /// Makes a compiled variant runnable, on a device or in a model of it.
  using Loader = std::function<Result<std::unique_ptr<Executable>>(
      const CompiledKernel &)>;

  static Loader loadOnto(Device device);

  Dispatcher(Kernel kernel, std::string target, Loader loader);
  ~Dispatcher();

  /// Compiles and loads now what a launch on row-major tensors would.
  Status loadDeclared();

  /// The declared kernel's, to which callers bind their tensors.
  const Layout &layout() const { return declared; }

  const Signature &signature() const { return kernel.signature(); }
  /// For each view, the key that sets its type, or "".
  std::span<const std::string_view> typeKeys() const { return keys; }

  /// Fits the operands flexibly, and adds the outputs that they lack.
  Result<Binding> bind(Operands &operands) const {
    return bindOperands(declared, operands, Fitting::Flexible, keys);
  }

  /// All that the binding's launch needs, short of addresses and scalars.
  Arrangement arrange(const Binding &binding) const;

  class Compiled;
  /// A launch whose addresses and scalars may still be changed, as long as no
  /// result then overlaps another tensor. It must not outlive its dispatcher.
  struct Prepared {
    /// Null if there is nothing to do.
    Compiled *variant = nullptr;
    Launch launch;

    const Layout &layout() const;
    /// A GPU's launch is queued on `stream`. The CPU's is shared among
    /// `workers`. If the launch needs a workspace, `allocate` is asked for its
    /// bytes. On the CPU it may give null.
    Status run(void *stream, Workers workers,
               llvm::function_ref<Result<void *>(uint64_t)> allocate) &&;
  };

  /// `arrangement` needs no copies, and every operand has its address.
  /// `scalars` has the bits or the address of each of the signature's.
  Result<Prepared> prepare(const Binding &binding,
                           const Arrangement &arrangement,
                           const Operands &operands,
                           std::span<const uint64_t> scalars);

  /// What that launch would ask for. The operands need no addresses.
  Result<uint64_t> measureWorkspace(const Binding &binding,
                                    const Arrangement &arrangement,
                                    const Operands &operands);

private:
  Result<Compiled *> findVariant(const Variant &variant);

  Kernel kernel;
  std::string target;
  Loader loader;
  Layout declared;
  std::vector<std::string_view> keys;
  std::mutex mutex;
  std::map<Variant, std::unique_ptr<Compiled>> variants;
};

} // namespace lanewise

#endif // LANEWISE_EMIT_DISPATCHER_H
