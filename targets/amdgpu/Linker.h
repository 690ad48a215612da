// Makes a loadable code object.

#ifndef LANEWISE_TARGETS_AMDGPU_LINKER_H
#define LANEWISE_TARGETS_AMDGPU_LINKER_H

#include "lanewise/support/Status.h"

namespace lanewise::amdgpu {

Result<std::string> linkCodeObject(std::string_view object);

/// Links `objectFile` to `codeFile`, both in `folder`. The Python package has a
/// definition of its own.
Status runLld(const std::string &folder);
inline constexpr const char *objectFile = "/kernel.o";
inline constexpr const char *codeFile = "/kernel.hsaco";

} // namespace lanewise::amdgpu

#endif // LANEWISE_TARGETS_AMDGPU_LINKER_H
