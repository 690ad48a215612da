// Bounds each float of a body, so that guards which cannot fire are left out.

#ifndef LANEWISE_LOWERING_RANGEANALYSIS_H
#define LANEWISE_LOWERING_RANGEANALYSIS_H

#include "ir/FloatRange.h"
#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// The value of an f32 constant, or of a splat of one.
std::optional<float> constantOf(mlir::Value value);

class RangeAnalysis {
public:
  RangeAnalysis() = default;
  explicit RangeAnalysis(lw::KernelOp kernel);

  /// Takes in one more op, after those that define its operands.
  void visit(mlir::Operation *op);

  /// Records what is known of a value from elsewhere than its defining op.
  void assume(mlir::Value value, FloatRange range) { ranges[value] = range; }

  /// Anything at all, for a value that has not been seen.
  FloatRange rangeOf(mlir::Value value) const { return ranges.lookup(value); }

private:
  FloatRange evaluate(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, FloatRange> ranges;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_RANGEANALYSIS_H
