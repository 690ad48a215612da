// The threads that share a launch on the CPU.

#ifndef LANEWISE_RUNTIME_WORKERS_H
#define LANEWISE_RUNTIME_WORKERS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace lanewise {

/// `GOMP_parallel`, which both GNU's and LLVM's OpenMP have.
using OpenMp = void (*)(void (*work)(void *), void *data, unsigned threads,
                        unsigned flags);

/// The OpenMP that `library` uses, or null. It must be loaded already.
OpenMp findOpenMp(const std::string &library);

struct Workers {
  /// Calls `work` for each index below `count`, and waits for those calls.
  void forEach(size_t count, llvm::function_ref<void(size_t)> work) const;

  /// The most to use, with the caller's own.
  unsigned threads = 1;
  /// A host's idle OpenMP threads spin, and would hold the cores against any
  /// others. Where this is null, Lanewise keeps a pool of its own.
  OpenMp openMp = nullptr;
};

} // namespace lanewise

#endif // LANEWISE_RUNTIME_WORKERS_H
