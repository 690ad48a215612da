// Rewrites that spare NVIDIA's integer and logic unit, which has half the rate
// of its multipliers and limits dropout and GELU. They change no result.

#ifndef LANEWISE_TARGETS_NVPTX_PEEPHOLES_H
#define LANEWISE_TARGETS_NVPTX_PEEPHOLES_H

namespace mlir {
class Operation;
} // namespace mlir

namespace lanewise::nvptx {

/// `function` is a thread's, still in the arith dialect.
void applyPeepholes(mlir::Operation *function);

} // namespace lanewise::nvptx

#endif // LANEWISE_TARGETS_NVPTX_PEEPHOLES_H
