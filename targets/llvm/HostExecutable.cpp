#include "targets/llvm/HostExecutable.h"

#include "runtime/Call.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/llvm/CodeGenerator.h"
#include "targets/llvm/HostModel.h"
#include "targets/llvm/Lockstep.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SourceMgr.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::simt;
namespace orc = llvm::orc;

namespace {
class HostExecutable : public Executable {
public:
  using Function = void(uint64_t *words);

  HostExecutable(std::unique_ptr<orc::LLJIT> jit, Function *function,
                 KernelAbi abi, const Target &target, size_t frameWords)
      : jit(std::move(jit)), function(function), abi(std::move(abi)),
        target(target), frameWords(frameWords) {}

  Status run(const Launch &launch, DeviceMath math) override {
    StandardFloats standardFloats;
    LW_ASSIGN(std::optional<Call> call, planCall(abi, launch));
    if (!call)
      return {};
    std::vector<uint64_t> words(FirstArgumentWord);
    llvm::append_range(words, call->arguments);
    if (!abi.launch) {
      function(words.data());
      return {};
    }
    setErrors(words.data(), math);
    return runGrid(words.data(), call->grid);
  }

  std::string method() const override {
    if (!abi.launch)
      return "native code on this CPU, through LLVM's JIT";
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

  Status runBlock(uint64_t *words) const {
    auto resume = [&](unsigned thread, uint32_t *frame) {
      words[ThreadIdWord] = thread;
      words[FrameWord] = reinterpret_cast<uintptr_t>(frame);
      function(words);
    };
    if (frameWords > 0)
      return runInStep(abi.launch->blockThreads, frameWords, resume);
    for (unsigned thread = 0; thread < abi.launch->blockThreads; ++thread)
      resume(thread, nullptr);
    return {};
  }

  Status runGrid(uint64_t *words, std::array<uint64_t, 3> grid) const {
    uint64_t &x = words[BlockXWord], &y = words[BlockYWord],
             &z = words[BlockZWord];
    for (z = 0; z < grid[2]; ++z)
      for (y = 0; y < grid[1]; ++y)
        for (x = 0; x < grid[0]; ++x)
          LW_TRY(runBlock(words));
    if (words[MisalignedWord] != 0)
      return internalError("the kernel made a misaligned access");
    return {};
  }

  std::unique_ptr<orc::LLJIT> jit;
  Function *function;
  KernelAbi abi;
  Target target;
  size_t frameWords;
};
} // namespace

static Status toStatus(llvm::Error error) {
  return error ? internalError(llvm::toString(std::move(error))) : Status();
}

template <typename T>
static Result<T> toResult(llvm::Expected<T> expected) {
  if (!expected)
    return toStatus(expected.takeError());
  return std::move(*expected);
}

static orc::SymbolMap getRuntimeSymbols(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto add = [&](llvm::StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          llvm::JITSymbolFlags::Callable};
  };
  add(fp8ModelSymbol, modelFp8);
  // What LLVM calls on a processor that lacks FMA or F16C.
  add("fmaf", +[](float a, float b, float c) { return std::fma(a, b, c); });
  add("__extendhfsf2", +[](_Float16 x) { return static_cast<float>(x); });
  add("__truncsfhf2", +[](float x) { return static_cast<_Float16>(x); });
  return symbols;
}

static Result<std::unique_ptr<orc::LLJIT>> createJit(const std::string &cpu) {
  initializeLlvmTargets();
  LW_ASSIGN(auto machine, toResult(orc::JITTargetMachineBuilder::detectHost()));
  // With AVX-512, LLVM 22 can lose the NaN of a scalar llvm.minimum.
  machine.getFeatures().AddFeature("avx512f", /*Enable=*/false);
  if (!cpu.empty())
    machine.setCPU(cpu).setFeatures("");
  machine.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  LW_ASSIGN(auto jit, toResult(orc::LLJITBuilder()
                                   .setJITTargetMachineBuilder(machine)
                                   .setPlatformSetUp(orc::setUpInactivePlatform)
                                   .create()));
  // Errors also come back from the lookup; the default reporter prints them.
  jit->getExecutionSession().setErrorReporter(llvm::consumeError);
  LW_TRY(toStatus(jit->getMainJITDylib().define(
      orc::absoluteSymbols(getRuntimeSymbols(*jit)))));
  return jit;
}

Result<std::unique_ptr<Executable>>
lanewise::loadOnHost(std::string_view ir, const KernelAbi &abi,
                     const Target &target, const std::string &hostCpu) {
  LW_ASSIGN(auto jit, createJit(hostCpu));
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic error;
  auto module = llvm::parseAssemblyString(std::string(ir), error, *context);
  if (!module)
    return internalError(error.getMessage().str());
  module->setTargetTriple(jit->getTargetTriple());
  module->setDataLayout(jit->getDataLayout());
  size_t frameWords = makeCallableOnHost(*module->getFunction(abi.symbol),
                                         abi.launch.has_value());

  LW_TRY(toStatus(jit->addIRModule({std::move(module), std::move(context)})));
  LW_ASSIGN(auto address, toResult(jit->lookup(abi.symbol)));
  return std::make_unique<HostExecutable>(
      std::move(jit), address.toPtr<HostExecutable::Function>(), abi, target,
      frameWords);
}
