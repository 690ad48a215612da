#include "runtime/Call.h"
#include "runtime/PreparedLaunch.h"

#include <algorithm>
#include <cstring>

using namespace lanewise;
using namespace lanewise::simt;

namespace {
class PreparedOnDevice : public PreparedLaunch {
public:
  PreparedOnDevice(const DeviceFunction &function, const KernelAbi &abi,
                   const std::optional<Call> &call,
                   std::span<const std::string> operands)
      : function(function) {
    if (!call)
      return;
    std::ranges::copy(call->grid, shape.grid.begin());
    shape.blockThreads = abi.launch->blockThreads;
    shape.mayStartEarly = abi.launch->mayStartEarly;
    packed.resize(abi.argumentBytes);
    for (size_t index = 0; index < abi.arguments.size(); ++index) {
      const Argument &argument = abi.arguments[index];
      // Both vendors' hosts are little-endian.
      std::memcpy(&packed[argument.offset], &call->arguments[index],
                  argument.bytes);
      auto operand = std::ranges::find(operands, argument.owner);
      if (argument.isAddress() && operand != operands.end())
        places.emplace_back(operand - operands.begin(), argument);
    }
  }

  Status start(std::span<void *const> addresses, void *stream,
               unsigned) const override {
    if (packed.empty())
      return {};
    std::vector<std::byte> arguments = packed;
    for (const auto &[operand, argument] : places) {
      auto address = reinterpret_cast<uintptr_t>(addresses[operand]);
      if (address % argument.multipleOf != 0)
        return invalidArgument(argument.name + " must be a multiple of " +
                               std::to_string(argument.multipleOf));
      std::memcpy(&arguments[argument.offset], &address, argument.bytes);
    }
    DeviceLaunch launch = shape;
    launch.arguments = arguments;
    launch.stream = stream;
    return function.launch(launch);
  }

private:
  const DeviceFunction &function;
  DeviceLaunch shape;
  /// Empty if there is no work.
  std::vector<std::byte> packed;
  /// The argument that each operand's address goes to.
  std::vector<std::pair<size_t, Argument>> places;
};
} // namespace

Result<std::unique_ptr<PreparedLaunch>>
lanewise::prepareOnDevice(const DeviceFunction &function, const KernelAbi &abi,
                          const Launch &launch,
                          std::span<const std::string> operands) {
  LW_ASSIGN(std::optional<Call> call, planCall(abi, launch));
  return std::make_unique<PreparedOnDevice>(function, abi, call, operands);
}
