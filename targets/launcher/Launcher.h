// The C header that launches a GPU kernel through HIP or the CUDA driver.

#ifndef LANEWISE_TARGETS_LAUNCHER_LAUNCHER_H
#define LANEWISE_TARGETS_LAUNCHER_LAUNCHER_H

#include "lanewise/ir/Target.h"
#include "runtime/Abi.h"

namespace lanewise {

/// `code` is the .hsaco for an AMD target, and the PTX for an NVIDIA one. `abi`
/// has a launch rule.
std::string printLauncher(const Signature &signature,
                          const simt::KernelAbi &abi, const Target &target,
                          std::string_view code);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LAUNCHER_LAUNCHER_H
