// Bounds each float of a body, so that guards which cannot fire are left out.

#ifndef LANEWISE_LOWERING_RANGEANALYSIS_H
#define LANEWISE_LOWERING_RANGEANALYSIS_H

#include "lowering/Premises.h"

namespace lanewise {

/// The value of an f32 constant, or of a splat of one.
std::optional<float> constantOf(mlir::Value value);

class RangeAnalysis {
public:
  RangeAnalysis() = default;
  /// Each op's range holds under that op's premise.
  explicit RangeAnalysis(lw::KernelOp kernel);
  /// The ranges where `given` holds.
  RangeAnalysis(lw::KernelOp kernel, Premise given);

  /// Narrows its subject's range from now on, in the place of the last premise.
  void suppose(Premise newPremise) { premise = newPremise; }

  /// Takes in one more op, after those that define its operands.
  void visit(mlir::Operation *op);

  /// Records what is known of a value from elsewhere than its defining op.
  void assume(mlir::Value value, FloatRange range) { ranges[value] = range; }

  /// Anything at all, for a value that has not been seen.
  FloatRange rangeOf(mlir::Value value) const {
    return rangeOf(value, premise);
  }
  FloatRange rangeOf(mlir::Value value, const Premise &given) const {
    FloatRange range = ranges.lookup(value);
    return value == given.subject ? narrowed(range, given.range) : range;
  }

private:
  FloatRange evaluate(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, FloatRange> ranges;
  Premise premise;
};

} // namespace lanewise

#endif // LANEWISE_LOWERING_RANGEANALYSIS_H
