// The way in from a host's linalg.

#ifndef LANEWISE_BUILDERS_LINALG_PASSES_TD
#define LANEWISE_BUILDERS_LINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportLinalgPass : Pass<"lw-import-linalg", "::mlir::ModuleOp"> {
  let summary = "Replace each function of elementwise linalg by a kernel";
  let dependentDialects = ["::lanewise::lw::LwDialect"];
}

#endif // LANEWISE_BUILDERS_LINALG_PASSES_TD
