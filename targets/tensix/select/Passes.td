// From a kernel of primitives to one of SFPU instructions.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_PASSES_TD
#define LANEWISE_TARGETS_TENSIX_SELECT_PASSES_TD

include "mlir/Pass/PassBase.td"

def TilePass : Pass<"sfpu-tile", "::mlir::ModuleOp"> {
  let summary = "Lay the views out in Dst";
  let description = [{
    Sets `sfpu.tiling` on each kernel that has none. One whose rows do not fit
    Dst is first cut into stages, which follow each other in the module.
  }];
  let dependentDialects = ["::lanewise::sfpu::SfpuDialect"];
}

def SelectPass : Pass<"sfpu-select", "::mlir::ModuleOp"> {
  let summary = "Select SFPU instructions";
  let description = "It first runs `sfpu-tile` if a kernel has no tiling.";
  let dependentDialects = ["::lanewise::sfpu::SfpuDialect"];
}

def OrderPass : Pass<"sfpu-order", "::mlir::ModuleOp"> {
  let summary = "Order instructions so that few values are live at once";
}

#endif // LANEWISE_TARGETS_TENSIX_SELECT_PASSES_TD
