// What a manifest says of calling a GPU or CPU kernel.

#ifndef LANEWISE_TARGETS_LAUNCHER_ABIJSON_H
#define LANEWISE_TARGETS_LAUNCHER_ABIJSON_H

#include "lanewise/support/Json.h"
#include "runtime/Abi.h"

namespace lanewise {

/// An object with the symbol, the arguments and the launch rule.
Json describeAbi(const simt::KernelAbi &abi);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LAUNCHER_ABIJSON_H
