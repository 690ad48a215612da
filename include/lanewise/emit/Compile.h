// From a kernel to code for one target. Nothing of MLIR is needed to use this.

#ifndef LANEWISE_EMIT_COMPILE_H
#define LANEWISE_EMIT_COMPILE_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Artifact.h"
#include "lanewise/targets/Format.h"

#include <iosfwd>
#include <memory>

namespace lanewise {

/// Use each one from one thread at a time. Different ones share nothing.
class CompiledKernel {
public:
  CompiledKernel(CompiledKernel &&) noexcept;
  CompiledKernel &operator=(CompiledKernel &&) noexcept;
  ~CompiledKernel();

  /// Text, or the bytes of a binary format. Format::Words has the values of
  /// the scalars in it, and takes them from `settings`.
  Result<std::string> emit(Format format, const Settings &settings = {}) const;

  /// Makes the code runnable on this machine, in a simulator or a model if it
  /// is for another. The result may outlive this object.
  Result<std::unique_ptr<Executable>> load() const;

  /// The code and what a launch needs to know of it, for `lanewise::load`. The
  /// CPU's is for this machine's processor. Tensix has none.
  Result<Artifact> artifact() const;

  /// About the machine code that has been emitted so far.
  std::vector<std::string> warnings() const;

  const Kernel &kernel() const;
  const Target &target() const;
  /// The kernel's, with the types that follow the target settled.
  const Signature &signature() const;

private:
  friend Result<CompiledKernel> compile(const Kernel &, std::string_view);
  struct State;

  explicit CompiledKernel(std::unique_ptr<State> state);

  std::unique_ptr<State> state;
};

/// Any number of threads may compile at once.
Result<CompiledKernel> compile(const Kernel &kernel, std::string_view target);

/// Compiles and emits in one step. Format::Ir needs no target.
Result<std::string> emit(const Kernel &kernel, Format format,
                         std::string_view target = "",
                         const Settings &settings = {});

/// The same, and gives the compiled kernel's warnings.
Result<std::string> emit(const Kernel &kernel, Format format,
                         std::string_view target, const Settings &settings,
                         std::vector<std::string> &warnings);

/// Compiles, and prints the kernel as built and after every stage. If a stage
/// fails, those before it have been printed. With no target there is only the
/// first. The text is for people, and may change from release to release.
Status dumpStages(const Kernel &kernel, std::string_view target,
                  std::ostream &out);

std::vector<Format> formatsOf(const Target &target);

/// `source` is a library name, a .json spec or manifest, or an .mlir file.
/// `keys` add to a file's own, and override them.
Result<Kernel> loadKernel(const std::string &source, const KeyMap &keys = {});

} // namespace lanewise

#endif // LANEWISE_EMIT_COMPILE_H
