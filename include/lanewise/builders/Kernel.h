// A finished kernel, for no target in particular.

#ifndef LANEWISE_BUILDERS_KERNEL_H
#define LANEWISE_BUILDERS_KERNEL_H

#include "lanewise/builders/Spec.h"
#include "lanewise/ir/Signature.h"

#include <memory>

namespace lanewise {

/// What a kernel's results are held to, unless it has accuracy=fast.
enum class Promise {
  /// The error bound of each op in its body.
  PerOp,
  /// The numerical contract, around the true value of a formula.
  Formula,
  /// It computes a formula, but only as well as its steps' bounds allow.
  Steps,
  /// It rounds as another implementation does.
  Model,
};

/// A valid kernel in canonical order. It is a plain value that holds nothing
/// of MLIR, so any number of threads may compile it at once.
class Kernel {
public:
  /// Reads what `ir()` gives, or a kernel written by hand in the lw dialect.
  static Result<Kernel> parse(std::string_view text,
                              std::string_view fileName = "<text>");

  const std::string &ir() const { return text; }
  const Signature &signature() const { return interface; }
  /// For a library kernel, what it was built from.
  const std::optional<Spec> &spec() const { return origin; }
  Promise promise() const { return promised; }

  /// The kernel `<name>_backward`. For each float output `y` it takes `dy`,
  /// and for each float input `x` that is indexed by element it gives `dx`.
  Result<Kernel> backward() const;
  Result<Kernel> backward(const GradientOptions &options) const;

  /// This kernel, with a saved f32 output by row for each reduction over the
  /// row, other than a count. They are named `saved0`, `saved1` and so on, and
  /// have no gradients. Its backward kernel takes those that it needs.
  Result<Kernel> savingReductions() const;

  /// For a backward kernel: the inputs that get no gradient, unasked.
  const std::vector<std::string> &warnings() const { return cautions; }
  /// For a kernel that `backward` made, what it differentiated. Else null.
  const Kernel *forward() const { return primal.get(); }

private:
  friend struct KernelModule;
  friend Result<Kernel> buildKernel(const Spec &spec);
  friend Result<Kernel> withPromise(Result<Kernel> kernel, Promise promise);

  Kernel(std::string text, Signature signature)
      : text(std::move(text)), interface(std::move(signature)) {}

  std::string text;
  Signature interface;
  std::optional<Spec> origin;
  Promise promised = Promise::PerOp;
  std::shared_ptr<const Kernel> primal;
  std::vector<std::string> cautions;
};

/// Builds a kernel of the library. An error names the valid choices.
Result<Kernel> buildKernel(const Spec &spec);

struct LibraryKernel {
  std::string name;
  std::string summary;
};

std::vector<LibraryKernel> libraryKernels();

/// The keys that a library kernel takes.
Result<std::vector<KeyInfo>> keysOf(std::string_view kernel);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_KERNEL_H
