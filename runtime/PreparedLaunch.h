// A launch that is planned once, and then started on any tensors of the same
// shapes and strides.

#ifndef LANEWISE_RUNTIME_PREPAREDLAUNCH_H
#define LANEWISE_RUNTIME_PREPAREDLAUNCH_H

#include "lanewise/runtime/Launch.h"
#include "runtime/Abi.h"
#include "runtime/Driver.h"

namespace lanewise {

class PreparedLaunch {
public:
  virtual ~PreparedLaunch() = default;

  /// `addresses` are those of the operands, in their order. A GPU's launch is
  /// queued on `stream`. The host's uses up to `threads` threads, and waits for
  /// them. Any number of threads may call this.
  virtual Status start(std::span<void *const> addresses, void *stream,
                       unsigned threads) const = 0;
};

/// `operands` names the launch's tensors and its scalars in device memory.
/// `function` and `code` must outlive the result.
Result<std::unique_ptr<PreparedLaunch>>
prepareOnDevice(const DeviceFunction &function, const simt::KernelAbi &abi,
                const Launch &launch, std::span<const std::string> operands);
std::unique_ptr<PreparedLaunch>
prepareOnHost(Executable &code, const Signature &signature, Launch launch,
              std::vector<std::string> operands);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_PREPAREDLAUNCH_H
