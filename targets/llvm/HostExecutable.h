// Runs LLVM IR on the host: a CPU kernel as it is, and a GPU kernel thread by
// thread over its real grid.

#ifndef LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H
#define LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H

#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Launch.h"
#include "runtime/Abi.h"

#include <memory>

namespace lanewise {

/// `ir` is what `target` emits as Format::Llvm. `hostCpu` is an LLVM processor
/// name, or empty for all that this machine has.
Result<std::unique_ptr<Executable>> loadOnHost(std::string_view ir,
                                               const simt::KernelAbi &abi,
                                               const Target &target,
                                               const std::string &hostCpu = "");

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H
