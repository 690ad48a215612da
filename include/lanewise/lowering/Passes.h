// The single passes of Pipeline.h, and the recipes as patterns for hosts.

#ifndef LANEWISE_LOWERING_PASSES_H
#define LANEWISE_LOWERING_PASSES_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// Patterns that expand math.{exp, exp2, expm1, log, log1p, tanh, erf, erfc,
/// rsqrt} on f32, f16 and bf16 scalars and vectors, wherever they are. What
/// remains is `arith` and math.{fma, absf, copysign, sqrt}.
void populateExpandMathPatterns(mlir::RewritePatternSet &patterns);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/lowering/Passes.h.inc"

} // namespace lanewise

#endif // LANEWISE_LOWERING_PASSES_H
