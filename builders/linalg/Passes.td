// The way in from a host's linalg.

#ifndef LANEWISE_BUILDERS_LINALG_PASSES_TD
#define LANEWISE_BUILDERS_LINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportLinalgPass : Pass<"lw-import-linalg", "::mlir::ModuleOp"> {
  let summary = "Replace each function of linalg by a kernel";
  let dependentDialects = ["::lanewise::lw::LwDialect"];
}

def OutlinePass : Pass<"lw-outline", "::mlir::ModuleOp"> {
  let summary = "Move what Lanewise can compile into kernels, and call those";
  let options = [
    Option<"exactCasts", "exact-casts", "bool", "false",
           "Round at each cast to 16 bits, even one that barely shows">
  ];
  let dependentDialects = [
    "::lanewise::lw::LwDialect", "::mlir::func::FuncDialect",
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}

#endif // LANEWISE_BUILDERS_LINALG_PASSES_TD
