// Which launches are refused, and which have nothing to do.

#ifndef LANEWISE_RUNTIME_CHECKS_H
#define LANEWISE_RUNTIME_CHECKS_H

#include "runtime/Abi.h"

namespace lanewise::simt {

/// `abi` has its arguments and its launch rule.
void addChecks(KernelAbi &abi, const Signature &signature);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_CHECKS_H
