// A kernel's launcher as functions of upstream's dialects, in no module yet.

#ifndef LANEWISE_EMIT_LAUNCHES_H
#define LANEWISE_EMIT_LAUNCHES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "runtime/Abi.h"

namespace lanewise {

/// An llvm.func that launches the gpu.binary called `abi.symbol`. It takes the
/// kernel's arguments, but for those that it derives. Upstream's buffer
/// deallocation refuses a func.func that has a gpu.launch_func in it.
mlir::Operation *createGridLaunch(mlir::Location location,
                                  const simt::KernelAbi &abi);

/// `type` takes a memref for each of `views`, and then an lw.call's sizes and
/// strides. The function calls that llvm.func, or for the CPU the kernel's own.
mlir::func::FuncOp createLauncher(mlir::Location location,
                                  mlir::FunctionType type, size_t views,
                                  const simt::KernelAbi &abi);

} // namespace lanewise

#endif // LANEWISE_EMIT_LAUNCHES_H
