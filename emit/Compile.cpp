#include "lanewise/emit/Compile.h"

#include "builders/KernelModule.h"
#include "emit/Manifest.h"
#include "ir/Diagnostics.h"
#include "ir/ModuleText.h"
#include "lanewise/emit/Pipeline.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/source/Source.h"

#include <ostream>

using namespace lanewise;

namespace {
struct Compilation {
  Kernel kernel;
  Target target;
  Signature signature;
  KernelModule source;
  /// Refers to `source`, and so is destroyed first.
  std::unique_ptr<Program> program;
};
} // namespace

struct CompiledKernel::State : Compilation {};

static void printStage(std::ostream &out, const Stage &stage) {
  out << "// ----- after " << stage.name << " -----\n" << stage.text << "\n";
}

namespace {
class PassDump : public mlir::PassInstrumentation {
public:
  explicit PassDump(std::ostream &out) : out(out) {}

  void runAfterPass(mlir::Pass *pass, mlir::Operation *op) override {
    // Passes that only run others on nested ops have no name.
    if (pass->getArgument().empty())
      return;
    auto module = mlir::dyn_cast<mlir::ModuleOp>(op);
    printStage(
        out,
        {pass->getArgument().str(),
         printModule(module ? module : op->getParentOfType<mlir::ModuleOp>())});
  }

private:
  std::ostream &out;
};
} // namespace

/// Prints the module after each pass to `dump`, unless that is null.
static Status
runAndDump(mlir::ModuleOp module, std::ostream *dump,
           llvm::function_ref<void(mlir::OpPassManager &)> addPasses) {
  auto passes = mlir::PassManager::on<mlir::ModuleOp>(module.getContext());
  addPasses(passes);
  if (dump)
    passes.addInstrumentation(std::make_unique<PassDump>(*dump));
  return captureErrors(module.getContext(), StatusCode::Unsupported,
                       [&] { return passes.run(module); });
}

static Result<KernelModule> lower(const Kernel &kernel, const Target &target,
                                  std::ostream *dump = nullptr) {
  LW_ASSIGN(KernelModule source, KernelModule::open(kernel));
  LW_TRY(runAndDump(*source.module, dump, [&](mlir::OpPassManager &passes) {
    addLoweringPasses(passes, target);
  }));
  return source;
}

static Result<std::string> emitSource(const Kernel &kernel,
                                      const Target &target) {
  StandardFloats standardFloats;
  LW_ASSIGN(KernelModule opened, KernelModule::open(kernel));
  LW_TRY(source::prepare(opened.kernel()));
  LW_TRY(runPasses(*opened.module, [&](mlir::OpPassManager &passes) {
    addLoweringPasses(passes, target);
  }));
  return source::print(opened.kernel(), kernel.signature(), target);
}

static Result<Compilation> runPipeline(const Kernel &kernel,
                                       std::string_view targetName,
                                       std::ostream *dump) {
  StandardFloats standardFloats;
  LW_ASSIGN(Target target, findTarget(targetName));
  const Backend &backend = backendOf(target);
  LW_ASSIGN(KernelModule source, lower(kernel, target, dump));

  // A scalar that has become dead keeps its default and bounds only here.
  Signature signature = kernel.signature();
  signature.views = source.kernel().getSignature().views;

  LW_TRY(runAndDump(*source.module, dump, [&](mlir::OpPassManager &passes) {
    backend.addPasses(passes, target);
  }));
  LW_ASSIGN(std::unique_ptr<Program> program,
            backend.createProgram(*source.module, signature, target));
  return Compilation{kernel, target, std::move(signature), std::move(source),
                     std::move(program)};
}

Result<CompiledKernel> lanewise::compile(const Kernel &kernel,
                                         std::string_view targetName) {
  LW_ASSIGN(Compilation done, runPipeline(kernel, targetName, nullptr));
  return CompiledKernel(std::make_unique<CompiledKernel::State>(
      CompiledKernel::State{std::move(done)}));
}

Status lanewise::dumpStages(const Kernel &kernel, std::string_view targetName,
                            std::ostream &out) {
  StandardFloats standardFloats;
  printStage(out, {"building", kernel.ir()});
  if (targetName.empty())
    return {};
  LW_ASSIGN(Compilation done, runPipeline(kernel, targetName, &out));
  for (const Stage &stage : done.program->stages())
    printStage(out, stage);
  for (auto [format, name] : {std::pair(Format::Llvm, "translation to LLVM IR"),
                              std::pair(Format::Asm, "assembly"),
                              std::pair(Format::Ptx, "translation to PTX")}) {
    if (!llvm::is_contained(formatsOf(done.target), format))
      continue;
    LW_ASSIGN(std::string text, done.program->emit(format, {}));
    printStage(out, {name, text});
  }
  return {};
}

std::vector<Format> lanewise::formatsOf(const Target &target) {
  std::vector<Format> formats = {Format::Ir, Format::Lowered};
  llvm::append_range(formats, backendOf(target).formats());
  formats.push_back(Format::Manifest);
  return formats;
}

static Status checkFormat(Format format, const Target &target) {
  std::vector<Format> formats = formatsOf(target);
  if (llvm::is_contained(formats, format))
    return {};
  auto names = llvm::map_range(formats, [](Format f) { return nameOf(f); });
  return invalidArgument(
      formatText("target {0} has no format '{1}'; valid choices: {2}",
                 target.name, nameOf(format), llvm::join(names, ", ")));
}

static Status checkSettings(Format format, const Settings &settings) {
  if (settings.empty() || format == Format::Words)
    return {};
  return invalidArgument(formatText(
      "run-time value {0} would have no effect: only the format 'words' has "
      "run-time values in it, and '{1}' takes them as arguments",
      quote(settings.begin()->first), nameOf(format)));
}

Result<std::string> CompiledKernel::emit(Format format,
                                         const Settings &settings) const {
  StandardFloats standardFloats;
  LW_TRY(checkFormat(format, target()));
  LW_TRY(checkSettings(format, settings));
  switch (format) {
  case Format::Ir:
    return kernel().ir();
  case Format::Lowered: {
    LW_ASSIGN(KernelModule lowered, lower(kernel(), target()));
    return printModule(*lowered.module);
  }
  case Format::Source:
    return emitSource(kernel(), target());
  case Format::Manifest: {
    LW_ASSIGN(Json targetEntries, state->program->describe());
    return printJson(buildManifest(*this, targetEntries));
  }
  case Format::Words: {
    LW_ASSIGN(ScalarValues scalars, bindScalars(signature(), settings));
    return state->program->emit(format, scalars);
  }
  default:
    return state->program->emit(format, {});
  }
}

Result<std::string> lanewise::emit(const Kernel &kernel, Format format,
                                   std::string_view targetName,
                                   const Settings &settings) {
  std::vector<std::string> warnings;
  return emit(kernel, format, targetName, settings, warnings);
}

Result<std::string> lanewise::emit(const Kernel &kernel, Format format,
                                   std::string_view targetName,
                                   const Settings &settings,
                                   std::vector<std::string> &warnings) {
  if (!targetName.empty()) {
    LW_ASSIGN(Target target, findTarget(targetName));
    LW_TRY(checkFormat(format, target));
  } else if (format != Format::Ir) {
    auto names = llvm::map_range(
        allTargets(), [](const Target &t) { return llvm::StringRef(t.name); });
    return invalidArgument(
        formatText("the format '{0}' needs a target; valid choices: {1}",
                   nameOf(format), llvm::join(names, ", ")));
  }
  // These two need no launch, and so none of a back end's limits apply.
  if (format == Format::Ir || format == Format::Source) {
    warnings = kernel.warnings();
    LW_TRY(checkSettings(format, settings));
    return format == Format::Ir ? kernel.ir()
                                : emitSource(kernel, *findTarget(targetName));
  }
  LW_ASSIGN(CompiledKernel compiled, compile(kernel, targetName));
  Result<std::string> output = compiled.emit(format, settings);
  warnings = compiled.warnings();
  return output;
}

std::vector<std::string> CompiledKernel::warnings() const {
  std::vector<std::string> all = kernel().warnings();
  llvm::append_range(all, state->program->warnings());
  return all;
}

Result<std::unique_ptr<Executable>> CompiledKernel::load() const {
  StandardFloats standardFloats;
  return state->program->load();
}

Result<Artifact> CompiledKernel::artifact() const {
  return state->program->artifact();
}

const Kernel &CompiledKernel::kernel() const { return state->kernel; }
const Target &CompiledKernel::target() const { return state->target; }
const Signature &CompiledKernel::signature() const { return state->signature; }

CompiledKernel::CompiledKernel(std::unique_ptr<State> state)
    : state(std::move(state)) {}
CompiledKernel::CompiledKernel(CompiledKernel &&) noexcept = default;
CompiledKernel &CompiledKernel::operator=(CompiledKernel &&) noexcept = default;
CompiledKernel::~CompiledKernel() = default;
