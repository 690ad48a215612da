// Runs a kernel on named tensors, for any target, with no accelerator.
//
//   Result<TensorMap> outputs = runKernel(kernel, "gfx942", {{"x", x}});

#ifndef LANEWISE_VERIFY_RUN_RUN_H
#define LANEWISE_VERIFY_RUN_RUN_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Launch.h"
#include "lanewise/support/Tensor.h"

#include <memory>

namespace lanewise {

/// A kernel that is compiled and loaded. One thread may use it at a time.
class Runner {
public:
  static Result<Runner> load(const Kernel &kernel, std::string_view target);

  /// Gives the outputs, and the tensors that are changed in place.
  ///
  /// A tensor's last dimension is its columns, and all others are rows. Heads
  /// are [tokens, heads, head_dim], and RoPE's `k` may be left out. So may the
  /// `table` of the library's RoPE, which is built for the positions given, and
  /// a view that holds its contents. Batches come first, and with them heads
  /// are [batches, heads, tokens, head_dim]. A scattered tensor, such as a
  /// cache, is given and comes back changed.
  Result<TensorMap> run(TensorMap inputs, const Settings &settings = {});

  /// What the last run ignored: unused tensors, and rows outside the table.
  const std::vector<std::string> &warnings() const { return lastWarnings; }
  /// What really executes, in a phrase.
  std::string method() const { return code->method(); }
  /// With the types that the target chose.
  const Signature &signature() const { return interface; }
  const Target &target() const { return chip; }

  /// For launches on the caller's own memory. It may be replaced, by a wrapper
  /// or by another executable with the same signature.
  std::unique_ptr<Executable> &executable() { return code; }

private:
  Runner() = default;

  Signature interface;
  /// The kernel's views before the target settled their types.
  std::vector<View> declared;
  Target chip = {};
  std::optional<Spec> spec;
  std::unique_ptr<Executable> code;
  std::vector<std::string> lastWarnings;
};

/// Loads `kernel` and runs it once.
Result<TensorMap> runKernel(const Kernel &kernel, std::string_view target,
                            TensorMap inputs, const Settings &settings = {});

} // namespace lanewise

#endif // LANEWISE_VERIFY_RUN_RUN_H
