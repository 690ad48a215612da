// The passes between a built kernel and its back end.

#ifndef LANEWISE_LOWERING_PASSES_TD
#define LANEWISE_LOWERING_PASSES_TD

include "mlir/Pass/PassBase.td"

def SimplifyPass : Pass<"lw-simplify", "::mlir::ModuleOp"> {
  let summary = "Fold without the host's libm, and recognise whole functions";
}

def FuseMultiplyAddPass : Pass<"lw-fuse-multiply-add", "::mlir::ModuleOp"> {
  let summary = "Join each product that only a sum uses into a math.fma";
}

def ApplyRecipesPass : Pass<"lw-apply-recipes", "::mlir::ModuleOp"> {
  let summary = "Expand functions and roundings into the target's primitives";
}

def ExpandMathPass : Pass<"lw-expand-math"> {
  let summary = "Expand a host's own math ops into arithmetic and math.fma";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
}

#endif // LANEWISE_LOWERING_PASSES_TD
