// NVIDIA GPUs. Only intrinsics and launch details differ from the AMD back end.

#include "lowering/simt/Conversions.h"
#include "lowering/simt/DevicePass.h"
#include "targets/launcher/Launcher.h"
#include "targets/llvm/LlvmProgram.h"
#include "targets/nvptx/Peepholes.h"

using namespace mlir;
using namespace lanewise;

/// The multiprocessors are those of an H100 or H200.
static const simt::ScheduleOptions scheduleOptions = {.blockThreads = 128,
                                                      .headsPerThread = 1,
                                                      .needsAlignment = true,
                                                      .longBodyOps = 12,
                                                      .smallBlockThreads = 64,
                                                      .multiprocessors = 132,
                                                      .canPrefetch = true,
                                                      .packsRows = true};

/// 90 for sm_90.
static unsigned capabilityOf(StringRef chip) {
  unsigned capability = 0;
  chip.split('_').second.consumeInteger(10, capability);
  return capability;
}

/// The oldest PTX that has the chip and the instructions used.
static std::string ptxFeatureOf(StringRef chip) {
  static const std::map<unsigned, unsigned> versions = {
      {80, 70},  {86, 71},  {87, 74},  {89, 81},  {90, 78},
      {100, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};
  return "+ptx" + std::to_string(versions.at(capabilityOf(chip)));
}

static bool convertsToFp4(StringRef chip) { return capabilityOf(chip) >= 100; }

/// That conversion exists only in the variants that run on one chip alone.
static std::string processorOf(StringRef chip, const Signature &signature) {
  bool storesFp4 = llvm::is_contained(
      llvm::map_range(signature.views, std::mem_fn(&View::type)),
      ElementType::F4E2M1);
  return chip.str() + (storesFp4 && convertsToFp4(chip) ? "a" : "");
}

/// From sm_90 on, a kernel can find its addresses while the one before it is
/// still ending. On a few rows, that is a noticeable part of its time. It never
/// lets its own follower start early, because some read before they wait.
static bool mayStartEarly(StringRef chip) { return capabilityOf(chip) >= 90; }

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

  Value lowerNarrow(simt::ThreadBuilder &emit, simt::NarrowOp op) override {
    ElementType type = op.getFormat();
    if (!isQuantized(type))
      return simt::narrowNatively(emit, op.getOperand(), type);
    StringRef intrinsic = getConversion(type);
    if (intrinsic.empty())
      return simt::narrowPortably(emit, op.getOperand(), type);
    // These saturate, and take the upper element first.
    return simt::narrowInPairs(emit, op.getOperand(), [&](Value pair) {
      Value both = emit.call(intrinsic, emit.getI16Type(),
                             {emit.extract(pair, 1), emit.extract(pair, 0)});
      return emit.wrap(both).resize(16 / packingOf(type));
    });
  }

  StringRef getConversion(ElementType type) {
    if (type == ElementType::F4E2M1 && convertsToFp4(getChip()))
      return "llvm.nvvm.ff.to.e2m1x2.rn.satfinite";
    if (capabilityOf(getChip()) < 89)
      return "";
    return type == ElementType::F8E5M2     ? "llvm.nvvm.ff.to.e5m2x2.rn"
           : type == ElementType::F8E4M3FN ? "llvm.nvvm.ff.to.e4m3x2.rn"
                                           : "";
  }

  Value lowerExchange(simt::ThreadBuilder &emit, simt::ExchangeOp op) override {
    simt::Int value = emit.wrap(op.getOperand());
    return emit.call("llvm.nvvm.shfl.sync.bfly.i32", emit.getI32Type(),
                     {value.like(UINT32_MAX), value,
                      value.like(op.getDistance()),
                      value.like(simt::waveThreads - 1)});
  }

  void emitBarrier(simt::ThreadBuilder &emit) override {
    emit.perform("llvm.nvvm.barrier.cta.sync.aligned.all",
                 Value(emit.constant(32, 0)));
  }

  /// LLVM's own prefetch needs a later PTX than the instruction does. The next
  /// stage is this kernel again, which waits before it reads.
  void emitHint(Operation *op) override {
    if (isa<simt::PrefetchOp>(op))
      simt::insertAssembly(op, "prefetch.global.L2 [$0];", op->getOperand(0));
    else if (mayStartEarly(getChip()))
      simt::insertAssembly(op, "griddepcontrol.launch_dependents;");
  }

  void finish(Operation *function, const simt::Schedule &schedule) override {
    nvptx::applyPeepholes(function);
    SmallVector<std::pair<std::string, std::string>> attributes = {
        {schedule.hasFixedBlock() ? "nvvm.reqntid" : "nvvm.maxntid",
         std::to_string(schedule.blockThreads)}};
    if (schedule.registerLimit > 0)
      attributes.emplace_back("nvvm.maxnreg",
                              std::to_string(schedule.registerLimit));
    simt::markAsKernel(function, simt::KernelConvention::Ptx, attributes);
    if (!mayStartEarly(getChip()))
      return;
    // The assembler sinks loads to their uses, but not past a wait. One
    // vector's inputs should arrive together; with several, it does better
    // alone.
    StringRef wait = "griddepcontrol.wait;";
    simt::runAroundFirstLoads(function, wait,
                              schedule.vectorsPerThread == 1 ? wait : "");
  }
};

class NvptxProgram : public LlvmProgram {
public:
  NvptxProgram(ModuleOp module, const Signature &signature,
               const Target &target)
      : LlvmProgram(module, signature, target,
                    {"nvptx64-nvidia-cuda", processorOf(target.name, signature),
                     ptxFeatureOf(target.name)}) {
    abi.launch->mayStartEarly = mayStartEarly(target.name);
  }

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
    return {Format::Llvm, Format::Asm, Format::Ptx, Format::Header,
            Format::Source};
  }

  void registerWith(DialectRegistry &registry) const override {
    simt::registerLowering<LowerToNvptx>(registry);
  }

  void addPasses(OpPassManager &passes, const Target &) const override {
    simt::addLoweringPasses(passes, scheduleOptions,
                            std::make_unique<LowerToNvptx>());
  }

  Result<std::unique_ptr<Program>>
  createProgram(ModuleOp module, const Signature &signature,
                const Target &target) const override {
    return std::make_unique<NvptxProgram>(module, signature, target);
  }
};
} // namespace

const Backend &lanewise::nvptxBackend() {
  static const NvptxBackend backend;
  return backend;
}
