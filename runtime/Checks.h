// Which launches are refused, and which have nothing to do.

#ifndef LANEWISE_RUNTIME_CHECKS_H
#define LANEWISE_RUNTIME_CHECKS_H

#include "runtime/Abi.h"

namespace lanewise::simt {

/// Threads find a slot's page by dividing in 32 bits.
inline constexpr uint64_t maxDividedIndex = uint64_t{1} << 31;

/// `abi` has its arguments and its launch rule.
void addChecks(KernelAbi &abi, bool isAligned);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_CHECKS_H
