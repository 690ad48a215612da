// Does on the host what a C launcher does before it queues a kernel.

#ifndef LANEWISE_RUNTIME_CALL_H
#define LANEWISE_RUNTIME_CALL_H

#include "lanewise/runtime/Launch.h"
#include "runtime/Abi.h"

namespace lanewise::simt {

struct Call {
  /// The bits of each argument, in order.
  std::vector<uint64_t> arguments;
  /// In blocks, if the kernel has a launch rule.
  std::array<uint64_t, 3> grid = {};
};

/// Refuses a launch that fails a check. Gives no call if there is no work.
Result<std::optional<Call>> planCall(const KernelAbi &abi,
                                     const Launch &launch);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_CALL_H
