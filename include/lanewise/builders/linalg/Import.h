// Turns a host's linalg into kernels: a whole function, or with the pass
// lw-outline whatever parts of a module can be compiled.

#ifndef LANEWISE_BUILDERS_LINALG_IMPORT_H
#define LANEWISE_BUILDERS_LINALG_IMPORT_H

#include "lanewise/ir/Dialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// Appends to `module` a kernel called `name`, in canonical order, that gives
/// the function's results and writes its memref arguments. The lw dialect must
/// be loaded. What cannot be compiled gets an error at its location, and then
/// nothing has changed.
mlir::FailureOr<lw::KernelOp> importLinalg(mlir::FunctionOpInterface function,
                                           mlir::ModuleOp module,
                                           llvm::StringRef name);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/builders/linalg/Passes.h.inc"

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LINALG_IMPORT_H
