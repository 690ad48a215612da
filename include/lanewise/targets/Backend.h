// What the pipeline asks of a family of targets.

#ifndef LANEWISE_TARGETS_BACKEND_H
#define LANEWISE_TARGETS_BACKEND_H

#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Artifact.h"
#include "lanewise/support/Json.h"
#include "lanewise/targets/Format.h"

namespace mlir {
class DialectRegistry;
class ModuleOp;
class OpPassManager;
} // namespace mlir

namespace lanewise {

/// The code as one stage left it, for people to read.
struct Stage {
  std::string name;
  std::string text;
};

/// One kernel, lowered for one chip. Its methods may be called in any order and
/// any number of times, from one thread at a time.
class Program {
public:
  virtual ~Program() = default;

  /// `format` is one of the back end's. `scalars` is filled for Words only.
  virtual Result<std::string> emit(Format format,
                                   const ScalarValues &scalars) = 0;

  /// The manifest's entries that depend on the target, as an object: symbol,
  /// arguments, launch shape or Dst layout, registers, state and cost.
  virtual Result<Json> describe() = 0;

  /// The result may outlive the program.
  virtual Result<std::unique_ptr<Executable>> load() = 0;

  virtual Result<Artifact> artifact() {
    return unsupported("only code for a GPU or the CPU can be loaded");
  }

  /// In order, the stages after the passes that no format shows.
  virtual std::vector<Stage> stages() const { return {}; }

  /// About the machine code that has been emitted or described so far.
  virtual std::vector<std::string> warnings() const { return {}; }
};

class Backend {
public:
  virtual ~Backend() = default;

  /// Beside Ir, Lowered and Manifest, which every target has.
  virtual std::vector<Format> formats() const = 0;

  /// For lanewise-opt and the plugin: the back end's own dialects and passes.
  virtual void registerWith(mlir::DialectRegistry &registry) const = 0;

  /// Adds the passes that follow the recipes.
  virtual void addPasses(mlir::OpPassManager &passes,
                         const Target &target) const = 0;

  /// `module` holds one kernel, with `signature`, after those passes. It
  /// outlives the program, which may change it.
  virtual Result<std::unique_ptr<Program>>
  createProgram(mlir::ModuleOp module, const Signature &signature,
                const Target &target) const = 0;
};

const Backend &amdgpuBackend();
const Backend &cpuBackend();
const Backend &nvptxBackend();
const Backend &tensixBackend();

} // namespace lanewise

#endif // LANEWISE_TARGETS_BACKEND_H
