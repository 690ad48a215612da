// What recipes expand functions into: single instructions of some target.
// They may only appear in a module that has a target.

#ifndef LANEWISE_IR_PRIMITIVES_TD
#define LANEWISE_IR_PRIMITIVES_TD

include "lanewise/ir/Dialect.td"

// A GPU's own instructions: off by up to 1 ULP, and denormals count as zero.
def Lw_NativeExp2Op : Lw_UnaryOp<"native.exp2", "2^x">;
def Lw_NativeLog2Op : Lw_UnaryOp<"native.log2", "log2(x)">;
def Lw_NativeRcpOp : Lw_UnaryOp<"native.rcp", "1 / x">;
def Lw_NativeSqrtOp : Lw_UnaryOp<"native.sqrt", "sqrt(x)">;

#endif // LANEWISE_IR_PRIMITIVES_TD
