// NVIDIA GPUs. Only intrinsics and launch details differ from the AMD back end.

#include "lanewise/lowering/simt/Conversions.h"
#include "lanewise/lowering/simt/Passes.h"
#include "lanewise/targets/launcher/Launcher.h"
#include "lanewise/targets/llvm/LlvmProgram.h"

using namespace mlir;
using namespace lanewise;

static const simt::Machine machine = {.blockThreads = 128,
                                      .vectorsPerThread = 2,
                                      .headsPerThread = 2,
                                      .needsAlignment = true};

namespace {
struct LowerToNvptx : PassWrapper<LowerToNvptx, simt::DevicePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToNvptx)

  StringRef getArgument() const override { return "lw-simt-to-nvptx"; }
  StringRef getDescription() const override {
    return "Replace the simt ops with NVVM intrinsics";
  }

  std::string getIntrinsic(Operation *op) override {
    static constexpr const char *natives[] = {"llvm.nvvm.ex2.approx.ftz",
                                              "llvm.nvvm.rcp.approx.ftz.f",
                                              "llvm.nvvm.sqrt.approx.ftz.f"};
    if (auto native = dyn_cast<simt::NativeOp>(op))
      return natives[static_cast<int>(native.getFunction())];
    if (auto id = dyn_cast<simt::BlockIdOp>(op))
      return "llvm.nvvm.read.ptx.sreg.ctaid." +
             stringifyAxis(id.getAxis()).str();
    return "llvm.nvvm.read.ptx.sreg.tid.x";
  }

  Value lowerNarrow(simt::Emitter &emit, simt::NarrowOp op) override {
    if (isFp8(op.getFormat()))
      return DevicePass::lowerNarrow(emit, op);
    return simt::narrowNatively(emit, op.getOperand(), op.getFormat());
  }

  void annotate(Operation *function, const simt::Schedule &schedule) override {
    simt::markAsKernel(
        function, simt::KernelConvention::Ptx,
        {{"nvvm.reqntid", std::to_string(schedule.blockThreads)}});
  }
};

class NvptxProgram : public LlvmProgram {
public:
  using LlvmProgram::LlvmProgram;

  Result<std::string> emit(Format format,
                           const ScalarValues &scalars) override {
    LW_ASSIGN(std::string text, LlvmProgram::emit(format, scalars));
    if (format == Format::Header)
      return printLauncher(signature, abi, target, text);
    return text;
  }

  /// Registers and machine instructions are the driver's choice.
  Result<Json> describe() override {
    LW_ASSIGN(Json entries, LlvmProgram::describe());
    entries["cost"] = {{"elements_per_thread", countElementsPerThread()}};
    return entries;
  }
};

class NvptxBackend : public Backend {
public:
  std::vector<Format> formats() const override {
    return {Format::Llvm, Format::Asm, Format::Ptx, Format::Header};
  }

  void registerWith(DialectRegistry &registry) const override {
    simt::registerLowering<LowerToNvptx>(registry);
  }

  void addPasses(OpPassManager &passes, const Target &) const override {
    simt::addLoweringPasses(passes, machine, std::make_unique<LowerToNvptx>());
  }

  /// PTX 7.8 is the oldest that has both chips; CUDA 11.8 loads it.
  Result<std::unique_ptr<Program>>
  createProgram(ModuleOp module, const Signature &signature,
                const Target &target) const override {
    return std::make_unique<NvptxProgram>(
        module, signature, target,
        LlvmChip{"nvptx64-nvidia-cuda", std::string(target.name), "+ptx78"});
  }
};
} // namespace

const Backend &lanewise::nvptxBackend() {
  static const NvptxBackend backend;
  return backend;
}
