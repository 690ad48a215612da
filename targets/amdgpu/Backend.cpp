// AMD GPUs: code objects that need nothing of ROCm to be made.

#include "support/Text.h"
#include "targets/amdgpu/Linker.h"
#include "targets/amdgpu/LowerToAmdgpu.h"
#include "targets/launcher/Launcher.h"
#include "targets/llvm/LlvmProgram.h"
#include "targets/llvm/MainPath.h"
#include "llvm/IR/Module.h"

using namespace lanewise;
using namespace lanewise::amdgpu;
using llvm::StringRef;

/// Version 6, LLVM's default, needs ROCm 6.3.
static constexpr unsigned codeObjectVersion = 5;

/// With a second head, RoPE shares its address arithmetic and its table. The
/// multiprocessors are those of an MI300X.
static const simt::ScheduleOptions scheduleOptions = {.blockThreads = 256,
                                                      .headsPerThread = 2,
                                                      .multiprocessors = 304,
                                                      .registerFile = 131072,
                                                      .streams = true,
                                                      .spreadsBlocks = true};

/// A number from the code object's metadata, which the assembly holds as YAML.
static unsigned readMetadata(StringRef assembly, StringRef key) {
  unsigned number = 0;
  assembly.split(key).second.ltrim(": ").consumeInteger(10, number);
  return number;
}

static unsigned countVectorInstructions(StringRef assembly) {
  return assembly.count("\n\tv_");
}

namespace {
class AmdgpuProgram : public LlvmProgram {
public:
  /// LLVM's default effort takes a tenth longer, and saves at most one
  /// instruction an element in the library's kernels, which wait for memory.
  /// Their loops make too few trips to be worth tuning.
  AmdgpuProgram(mlir::ModuleOp module, const Signature &signature,
                const Target &target)
      : LlvmProgram(
            module, signature, target,
            {.triple = "amdgcn-amd-amdhsa",
             .cpu = std::string(target.name),
             .effort = llvm::CodeGenOptLevel::Less,
             .skippedPasses = {"Canonicalize Freeze Instructions in Loops",
                               "Early Machine Loop Invariant Code Motion",
                               "Loop Strength Reduction"},
             .reusesPasses = true}) {}

  Result<std::string> emit(Format format,
                           const ScalarValues &scalars) override {
    if (format != Format::Hsaco && format != Format::Header)
      return LlvmProgram::emit(format, scalars);
    LW_ASSIGN(std::string object, generate(LlvmOutput::Object));
    LW_ASSIGN(std::string code, linkCodeObject(object));
    if (format == Format::Header)
      return printLauncher(signature, abi, target, code);
    return code;
  }

  Result<Json> describe() override {
    LW_ASSIGN(Json entries, LlvmProgram::describe());
    LW_ASSIGN(std::string whole, generate(LlvmOutput::MarkedAssembly));
    entries["code_object"] = {
        {"version", codeObjectVersion},
        {"wave_size", readMetadata(whole, ".wavefront_size")}};
    entries["registers"] = {
        {"vgprs", readMetadata(whole, ".vgpr_count")},
        {"sgprs", readMetadata(whole, ".sgpr_count")},
        {"scratch_bytes", readMetadata(whole, ".private_segment_fixed_size")},
        {"lds_bytes", readMetadata(whole, ".group_segment_fixed_size")}};
    double elements = countElementsPerThread();
    entries["cost"] = {
        {"source", "counted"},
        {"elements_per_thread", countElementsPerThread()},
        {"vector_instructions", countVectorInstructions(whole)},
        {"vector_instructions_per_element",
         countVectorInstructions(keepMainPath(whole)) / elements}};
    return entries;
  }

  std::vector<std::string> warnings() const override {
    if (stackBytes == 0)
      return {};
    return {formatText(
        "{0} keeps more values at once than {1} has registers for, so it needs "
        "{2} bytes of scratch memory a thread, which is slow",
        signature.name, target.name, stackBytes)};
  }

private:
  void adjust(llvm::Module &module) const override {
    module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                         100 * codeObjectVersion);
  }
};

class AmdgpuBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    using enum Format;
    return {Llvm, Asm, Object, Hsaco, Header, Source};
  }

  void registerWith(mlir::DialectRegistry &registry) const override {
    simt::registerLowering<LowerToAmdgpu>(registry);
  }

  void addPasses(mlir::OpPassManager &passes,
                 const Target &target) const override {
    simt::ScheduleOptions options = scheduleOptions;
    // MI210's firmware cannot preload, so gfx90a is left out.
    options.preloadsArguments =
        target.name == "gfx942" || target.name == "gfx950";
    simt::addLoweringPasses(passes, options, std::make_unique<LowerToAmdgpu>());
  }

  Result<std::unique_ptr<Program>>
  createProgram(mlir::ModuleOp module, const Signature &signature,
                const Target &target) const override {
    return std::make_unique<AmdgpuProgram>(module, signature, target);
  }
};
} // namespace

const Backend &lanewise::amdgpuBackend() {
  static const AmdgpuBackend backend;
  return backend;
}
