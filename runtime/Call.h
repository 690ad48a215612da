// Does on the host what a C launcher does before it queues a kernel.

#ifndef LANEWISE_RUNTIME_CALL_H
#define LANEWISE_RUNTIME_CALL_H

#include "lanewise/runtime/Launch.h"
#include "runtime/Abi.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>

namespace lanewise::simt {

struct Call {
  struct Grid {
    std::array<unsigned, 3> blocks = {};
    unsigned threads = 0;
    /// With sums, this is the last argument's value.
    Stage stage = Stage::Work;
  };

  /// The bits of each argument, in order.
  std::vector<uint64_t> arguments;
  /// The stages that have anything to do, if the kernel has a launch rule.
  llvm::SmallVector<Grid, 3> grids;
};

/// Refuses a launch that fails a check. Gives no call if there is no work.
Result<std::optional<Call>> planCall(const KernelAbi &abi,
                                     const Launch &launch);

uint64_t measureWorkspace(const KernelAbi &abi, const Launch &launch);

/// Memory of the host's for a launch with sums that has no workspace yet, which
/// then points to it. Otherwise null.
std::unique_ptr<float[]> provideWorkspace(const Executable &code,
                                          const Layout &layout, Launch &launch);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_CALL_H
