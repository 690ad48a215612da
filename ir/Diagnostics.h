// The bridge between MLIR's diagnostics and Status.

#ifndef LANEWISE_IR_DIAGNOSTICS_H
#define LANEWISE_IR_DIAGNOSTICS_H

#include "lanewise/support/Status.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace lanewise {

/// Emits a failed status as an error at `location`.
mlir::LogicalResult report(mlir::Location location, const Status &status);

/// Runs `action` with the context's diagnostics kept from standard error. If it
/// fails, gives its first error, led by file, line and column where known.
Status captureErrors(mlir::MLIRContext *context, StatusCode code,
                     llvm::function_ref<mlir::LogicalResult()> action);

/// Runs the passes that `addPasses` adds. An error is StatusCode::Unsupported.
Status runPasses(mlir::ModuleOp module,
                 llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

} // namespace lanewise

#endif // LANEWISE_IR_DIAGNOSTICS_H
