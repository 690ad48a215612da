// Changes to a thread's function as a whole, once its code is written.

#ifndef LANEWISE_LOWERING_SIMT_THREADFUNCTION_H
#define LANEWISE_LOWERING_SIMT_THREADFUNCTION_H

#include "mlir/IR/Operation.h"

namespace lanewise::simt {

/// Drops the function's dead ops, and puts the others in post-order from its
/// loads, stores and branches, which keep their order.
void orderByDataflow(mlir::Operation *function);

/// Calls intrinsics without operands or results, once on each path, and as late
/// as comes before every load and store.
void callBeforeAccesses(mlir::Operation *function,
                        llvm::ArrayRef<llvm::StringRef> intrinsics);

enum class KernelConvention { Amdgpu, Ptx };

/// Makes `function` a kernel, with these LLVM string attributes.
void markAsKernel(
    mlir::Operation *function, KernelConvention convention,
    llvm::ArrayRef<std::pair<std::string, std::string>> attributes);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREADFUNCTION_H
