// Compiles LLVM IR for the host: a CPU kernel as it is, and a GPU kernel as a
// model that runs thread by thread over its real grid.

#ifndef LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H
#define LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H

#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Launch.h"
#include "runtime/Abi.h"

#include <memory>

namespace lanewise {

struct HostObject {
  /// An object file. Its function takes its arguments as an array of words.
  std::string code;
  /// The size of a frame for `runInStep`, or 0 if threads never meet.
  size_t frameWords = 0;
};

/// `ir` is what a target emits as Format::Llvm. `hostCpu` is an LLVM processor
/// name, or empty for all that this machine has.
Result<HostObject> compileForHost(std::string_view ir,
                                  const simt::KernelAbi &abi,
                                  const std::string &hostCpu = "");

/// `target` is a GPU.
Result<std::unique_ptr<Executable>> loadModel(std::string_view ir,
                                              const simt::KernelAbi &abi,
                                              const Target &target,
                                              const std::string &hostCpu = "");

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_HOSTEXECUTABLE_H
