// Changes to a thread's function as a whole, once its code is written.

#ifndef LANEWISE_LOWERING_SIMT_THREADFUNCTION_H
#define LANEWISE_LOWERING_SIMT_THREADFUNCTION_H

#include "mlir/IR/Operation.h"

namespace lanewise::simt {

/// Drops the function's dead ops, and puts the others in post-order from its
/// loads, stores and branches, which keep their order.
void orderByDataflow(mlir::Operation *function);

/// Moves what a loop would compute alike on each trip to before that loop.
void hoistFromLoops(mlir::Operation *function);

/// Puts an instruction before `next`. It takes `address` as $0, or else no
/// access moves past it.
void insertAssembly(mlir::Operation *next, llvm::StringRef assembly,
                    mlir::Value address = {});

/// Runs `before` once on each path, as late as comes before every load and
/// store, and `after` once the loads of that block are on their way.
void runAroundFirstLoads(mlir::Operation *function, llvm::StringRef before,
                         llvm::StringRef after);

enum class KernelConvention { Amdgpu, Ptx };

/// Makes `function` a kernel, with these LLVM string attributes.
void markAsKernel(
    mlir::Operation *function, KernelConvention convention,
    llvm::ArrayRef<std::pair<std::string, std::string>> attributes);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREADFUNCTION_H
