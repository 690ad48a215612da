// A kernel as live MLIR, for code that works on its ops.

#ifndef LANEWISE_BUILDERS_KERNELMODULE_H
#define LANEWISE_BUILDERS_KERNELMODULE_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/ir/Dialect.h"

namespace lanewise {

struct KernelModule {
  /// A copy of `kernel`, in a context of its own.
  static Result<KernelModule> open(const Kernel &kernel);

  /// `module` must hold one kernel and nothing else. Verifies it, and puts it
  /// in canonical order.
  static Result<Kernel> capture(mlir::ModuleOp module);

  lw::KernelOp kernel() const {
    return *module.get().getOps<lw::KernelOp>().begin();
  }

  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_KERNELMODULE_H
