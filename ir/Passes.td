// Passes from the lw dialect to itself that need no knowledge of a target.

#ifndef LANEWISE_IR_PASSES_TD
#define LANEWISE_IR_PASSES_TD

include "mlir/Pass/PassBase.td"

def CanonicalOrderPass : Pass<"lw-canonical-order", "::mlir::ModuleOp"> {
  let summary = "Make the order of each kernel's ops depend on dataflow alone";
}

def DifferentiatePass : Pass<"lw-differentiate", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into its backward kernel";
  let options = [
    ListOption<"unreduced", "gradients", "std::string",
      "Broadcast inputs whose gradient is stored unreduced">,
    ListOption<"summed", "summed", "std::string",
      "Inputs whose gradient is summed to their own shape">,
    ListOption<"omitted", "no-gradient", "std::string",
      "Inputs that need no gradient">,
  ];
}

def SetTargetPass : Pass<"lw-set-target", "::mlir::ModuleOp"> {
  let summary = "Record the target, and settle the types that follow it";
  let options = [Option<"chip", "chip", "std::string", "", "The target">];
  let dependentDialects = ["::lanewise::lw::LwDialect"];
}

#endif // LANEWISE_IR_PASSES_TD
