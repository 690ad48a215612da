// A kernel's body as an inline function, to be called in someone else's kernel.

#ifndef LANEWISE_TARGETS_SOURCE_SOURCE_H
#define LANEWISE_TARGETS_SOURCE_SOURCE_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::source {

/// Refuses a body that needs more than its own element. Makes each scalar an
/// input, so that no arithmetic is left for a scalar unit. Call it before the
/// recipes are applied.
Status prepare(lw::KernelOp kernel);

/// `kernel` is prepared and lowered, and had `signature` before.
Result<std::string> print(lw::KernelOp kernel, const Signature &signature,
                          const Target &target);

} // namespace lanewise::source

#endif // LANEWISE_TARGETS_SOURCE_SOURCE_H
