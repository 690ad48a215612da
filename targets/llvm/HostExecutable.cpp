#include "targets/llvm/HostExecutable.h"

#include "runtime/Call.h"
#include "runtime/HostCode.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/llvm/CodeGenerator.h"
#include "targets/llvm/HostModel.h"
#include "targets/llvm/Lockstep.h"
#include "targets/llvm/MachineCode.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::simt;

namespace {
class GpuModel : public Executable {
public:
  GpuModel(HostCode code, KernelAbi abi, const Target &target,
           size_t frameWords)
      : code(std::move(code)), abi(std::move(abi)), target(target),
        frameWords(frameWords) {}

  uint64_t workspaceBytes(const Launch &launch) const override {
    return measureWorkspace(abi, launch);
  }

  Status run(const Launch &given, DeviceMath math) override {
    StandardFloats standardFloats;
    Launch launch = given;
    auto workspace = provideWorkspace(*this, abi.layout, launch);
    // A partial sum that no thread writes then spoils its total.
    if (workspace)
      std::fill_n(workspace.get(), workspaceBytes(launch) / sizeof(float), NAN);
    LW_ASSIGN(std::optional<Call> call, planCall(abi, launch));
    if (!call)
      return {};
    std::vector<uint64_t> words(FirstArgumentWord);
    setErrors(words.data(), math);
    for (const Call::Grid &grid : call->grids) {
      if (abi.sums)
        call->arguments.back() = static_cast<uint64_t>(grid.stage);
      words.resize(FirstArgumentWord);
      for (size_t place : abi.order)
        words.push_back(call->arguments[place]);
      LW_TRY(runGrid(words.data(), grid));
    }
    return {};
  }

  std::string method() const override {
    return formatText("the final {0} LLVM IR, run on the host over the real "
                      "grid with the device's intrinsics modelled",
                      target.name);
  }

private:
  void setErrors(uint64_t *words, DeviceMath math) const {
    using enum DeviceMath;
    auto error = [&](bool isLow, int ulps) -> uint64_t {
      return math == Nominal ? roundToNearest : isLow ? 1 - ulps : ulps;
    };
    // PTX allows ex2.approx 2 ULP.
    int exp2Ulps = target.family == TargetFamily::Nvptx ? 2 : 1;
    words[Exp2ErrorWord] =
        error(math == WorstLow || math == WorstExpLow, exp2Ulps);
    words[OtherErrorWord] = error(math == WorstLow || math == WorstExpHigh, 1);
  }

  Status runBlock(uint64_t *words, unsigned threads) const {
    auto resume = [&](unsigned thread, uint32_t *frame) {
      words[ThreadIdWord] = thread;
      words[FrameWord] = reinterpret_cast<uintptr_t>(frame);
      (*code)(words);
    };
    if (frameWords > 0)
      return runInStep(threads, frameWords, resume);
    for (unsigned thread = 0; thread < threads; ++thread)
      resume(thread, nullptr);
    return {};
  }

  Status runGrid(uint64_t *words, const Call::Grid &grid) const {
    uint64_t &x = words[BlockXWord], &y = words[BlockYWord],
             &z = words[BlockZWord];
    for (z = 0; z < grid.blocks[2]; ++z)
      for (y = 0; y < grid.blocks[1]; ++y)
        for (x = 0; x < grid.blocks[0]; ++x)
          LW_TRY(runBlock(words, grid.threads));
    if (words[MisalignedWord] != 0)
      return internalError("the kernel made a misaligned access");
    return {};
  }

  HostCode code;
  KernelAbi abi;
  Target target;
  size_t frameWords;
};
} // namespace

Result<HostObject> lanewise::compileForHost(std::string_view ir,
                                            const KernelAbi &abi,
                                            const std::string &hostCpu) {
  LlvmChip chip = describeX86(hostCpu);
  LW_ASSIGN(llvm::TargetMachine * machine, getMachine(chip));
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  auto module = llvm::parseAssemblyString(std::string(ir), error, context);
  if (!module)
    return internalError(error.getMessage().str());
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  size_t frameWords = makeCallableOnHost(*module->getFunction(abi.symbol),
                                         abi.launch.has_value());
  LW_ASSIGN(std::string object,
            writeMachineCode(*module, chip, LlvmOutput::Object));
  return HostObject{std::move(object), frameWords};
}

Result<std::unique_ptr<Executable>>
lanewise::loadModel(std::string_view ir, const KernelAbi &abi,
                    const Target &target, const std::string &hostCpu) {
  LW_ASSIGN(HostObject object, compileForHost(ir, abi, hostCpu));
  LW_ASSIGN(
      HostCode code,
      linkHostCode(object.code, abi.symbol,
                   {{fp8ModelSymbol, reinterpret_cast<void *>(modelFp8)}}));
  return std::make_unique<GpuModel>(std::move(code), abi, target,
                                    object.frameWords);
}
