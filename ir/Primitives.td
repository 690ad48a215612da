// What recipes expand functions into: single instructions of some target.
// They may only appear in a module that has a target.

#ifndef LANEWISE_IR_PRIMITIVES_TD
#define LANEWISE_IR_PRIMITIVES_TD

include "ir/Dialect.td"

class Lw_BinaryOp<string mnemonic, string opSummary>
    : Lw_Op<mnemonic, [Pure]> {
  let summary = opSummary;
  let arguments = (ins F32:$lhs, F32:$rhs);
  let results = (outs F32:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict";
}

def Lw_SlopeOp : Lw_Op<"slope", [Pure]> {
  let summary = "The derivative of a function, as one op";
  let description = [{
    Differentiation spells a derivative out. `lw-simplify` finds it again, so
    that its recipe needs only one exponential and one reciprocal.
  }];
  let arguments = (ins Lw_Curve:$curve, F32:$operand);
  let results = (outs F32:$result);
  let assemblyFormat = "$curve $operand attr-dict";
}

//===----------------------------------------------------------------------===//
// GPUs
//===----------------------------------------------------------------------===//

// Off by up to 1 ULP, and subnormal operands and results count as zero.
def Lw_NativeExp2Op : Lw_UnaryOp<"native.exp2", "2^x">;
def Lw_NativeRcpOp : Lw_UnaryOp<"native.rcp", "1 / x">;
def Lw_NativeSqrtOp : Lw_UnaryOp<"native.sqrt", "sqrt(x)">;

def Lw_FarAngleOp : Lw_Op<"far_angle", [Pure]> {
  let summary = "An angle from -pi/2 to pi/2 whose sine is sin(x), or cos(x)";
  let description = [{
    Where |x| is at most 2^14, the result is `near`, which a few multiply-adds
    have found. Elsewhere a long reduction finds it. The op stays whole so that
    a back end can put that reduction behind a rare branch. The CPU has it too.
  }];
  let arguments = (ins F32:$x, F32:$near, UnitAttr:$cosine);
  let results = (outs F32:$result);
  let assemblyFormat = "(`cosine` $cosine^)? $x `near` $near attr-dict";
}

def Lw_CleanNaNOp : Lw_UnaryOp<"clean_nan", "x, whose NaNs all fit a bf16"> {
  let description = [{
    Costs nothing. It promises that if the value is a NaN, its low 16 bits are
    zero on hardware that keeps payloads. Integer addition can then round it to
    bf16 with no test for NaN.
  }];
}

//===----------------------------------------------------------------------===//
// The SFPU
//===----------------------------------------------------------------------===//

// SFPSWAP, whose order is -NaN < -inf < -0 < +0 < +inf < +NaN.
def Lw_OrderedMinOp : Lw_BinaryOp<"ordered_min", "The first in bit order">;
def Lw_OrderedMaxOp : Lw_BinaryOp<"ordered_max", "The last in bit order">;

def Lw_SetExponentOp : Lw_Op<"set_exponent", [Pure]> {
  let summary = "Replaces the 8-bit exponent field, as SFPSETEXP does";
  let arguments = (ins
    F32:$operand,
    ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<255>]>:$exponent);
  let results = (outs F32:$result);
  let assemblyFormat = "$operand `,` $exponent attr-dict";
}

def Lw_ClearMantissaOp : Lw_UnaryOp<"clear_mantissa",
  "Keeps the sign and the exponent, as SFPSETMAN does">;

def Lw_NumberAbsOp : Lw_UnaryOp<"number_abs",
  "Clears the sign of a number, and leaves a NaN alone, as SFPABS does">;

def Lw_RcpEstimateOp : Lw_UnaryOp<"rcp_estimate",
  "1 / x to 7 bits, by Blackhole's SFPARECIP">;

def Lw_RoundAwayOp : Lw_UnaryOp<"round_away", "SFPSTOCHRND to nearest bf16"> {
  let description = [{
    Ties go away from zero, a NaN becomes an infinity, and -0 and subnormals
    become +0.
  }];
}

def Lw_LookupOp : Lw_Op<"lookup", [Pure]> {
  let summary = "A piecewise linear function: slope * |x| + intercept";
  let description = [{
    Three pieces are SFPLUT: they meet at 1 and 2, and the result takes the
    sign of x. Six are SFPLUTFP32: they meet at 0.5, 1, 1.5, 2 and 3, and the
    sign of x is ignored. Every coefficient is exact in the table's format.
  }];
  let arguments = (ins
    F32:$operand, DenseF32ArrayAttr:$slopes, DenseF32ArrayAttr:$intercepts);
  let results = (outs F32:$result);
  let assemblyFormat =
    "$operand `slopes` $slopes `intercepts` $intercepts attr-dict";
}

#endif // LANEWISE_IR_PRIMITIVES_TD
