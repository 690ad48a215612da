// Makes a loadable code object.

#ifndef LANEWISE_TARGETS_AMDGPU_LINKER_H
#define LANEWISE_TARGETS_AMDGPU_LINKER_H

#include "lanewise/support/Status.h"

namespace lanewise::amdgpu {

/// Runs ld.lld as a child process. As a library, lld is not thread-safe and
/// resets the host's LLVM options.
Result<std::string> linkCodeObject(std::string_view object);

} // namespace lanewise::amdgpu

#endif // LANEWISE_TARGETS_AMDGPU_LINKER_H
