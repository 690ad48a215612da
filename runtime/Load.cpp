// Makes an artifact runnable on the CPU or on a GPU.

#include "lanewise/runtime/Artifact.h"
#include "runtime/Call.h"
#include "runtime/Driver.h"
#include "runtime/HostCode.h"
#include "support/FloatEnvironment.h"

#include <algorithm>
#include <cstring>

using namespace lanewise;
using namespace lanewise::simt;

namespace {
class OnCpu : public Executable {
public:
  OnCpu(KernelAbi abi, HostCode code)
      : abi(std::move(abi)), code(std::move(code)) {}

  uint64_t workspaceBytes(const Launch &launch) const override {
    return measureWorkspace(abi, launch);
  }

  Status run(const Launch &given, DeviceMath) override {
    StandardFloats standardFloats;
    Launch launch = given;
    auto workspace = provideWorkspace(*this, abi.layout, launch);
    LW_ASSIGN(std::optional<Call> call, planCall(abi, launch));
    if (call)
      (*code)(call->arguments.data());
    return {};
  }

  std::string method() const override {
    return "native code on this CPU, through LLVM's JIT";
  }

private:
  KernelAbi abi;
  HostCode code;
};

class OnGpu : public Executable {
public:
  OnGpu(KernelAbi abi, std::unique_ptr<DeviceFunction> function)
      : abi(std::move(abi)), function(std::move(function)) {}

  uint64_t workspaceBytes(const Launch &launch) const override {
    return measureWorkspace(abi, launch);
  }

  Status run(const Launch &launch, DeviceMath) override {
    LW_ASSIGN(std::optional<Call> call, planCall(abi, launch));
    if (!call)
      return {};
    // Both vendors' hosts are little-endian.
    llvm::SmallVector<std::byte, 512> packed(abi.argumentBytes);
    for (size_t index = 0; index < abi.arguments.size(); ++index)
      std::memcpy(&packed[abi.arguments[index].offset], &call->arguments[index],
                  abi.arguments[index].bytes);
    for (const Call::Grid &grid : call->grids) {
      if (abi.sums)
        std::memcpy(&packed[abi.arguments.back().offset], &grid.stage,
                    sizeof grid.stage);
      LW_TRY(
          function->launch({grid.blocks, grid.threads,
                            abi.launch->mayStartEarly, packed, launch.stream}));
    }
    return {};
  }

  std::string method() const override { return "machine code on a GPU"; }

private:
  KernelAbi abi;
  std::unique_ptr<DeviceFunction> function;
};
} // namespace

Result<std::unique_ptr<Executable>> lanewise::load(const Artifact &artifact,
                                                   const Device &device) {
  KernelAbi abi =
      makeAbi(artifact.signature, artifact.schedule, artifact.mayStartEarly);
  if (!abi.launch) {
    LW_ASSIGN(HostCode code, linkHostCode(artifact.code, abi.symbol));
    return std::make_unique<OnCpu>(std::move(abi), std::move(code));
  }
  bool isAmd = artifact.family == TargetFamily::Amdgpu;
  DeviceCode code = {device.driver, device.index, artifact.code, abi.symbol};
  if (code.library.empty())
    code.library = isAmd ? "libamdhip64.so" : "libcuda.so.1";
  LW_ASSIGN(auto function, isAmd ? loadWithHip(code) : loadWithCuda(code));
  return std::make_unique<OnGpu>(std::move(abi), std::move(function));
}
