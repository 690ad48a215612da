// A comparison of a value with a constant, as the outcomes for which it holds.

#ifndef LANEWISE_LOWERING_COMPARISON_H
#define LANEWISE_LOWERING_COMPARISON_H

#include "ir/FloatRange.h"
#include "lanewise/ir/Dialect.h"

namespace lanewise {

struct Comparison {
  enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
  static constexpr unsigned allOutcomes = 15;

  /// The outcomes for which `predicate` holds.
  static unsigned outcomesOf(mlir::arith::CmpFPredicate predicate);
  /// Nothing unless `condition` compares a value with a number, or with itself.
  static std::optional<Comparison> match(mlir::Value condition);

  bool holdsIf(Outcome outcome) const { return outcomes & outcome; }
  /// Whether it treats all numbers alike, so that the bound does not matter.
  bool onlyTestsNaN() const {
    return holdsIf(Less) == holdsIf(Equal) && holdsIf(Less) == holdsIf(Greater);
  }
  Comparison inverted() const { return {x, bound, outcomes ^ allOutcomes}; }
  /// The values of x for which it holds.
  FloatRange range() const;
  mlir::Value build(mlir::OpBuilder &builder, mlir::Location loc) const;

  mlir::Value x;
  float bound = 0;
  unsigned outcomes = 0;
};

/// The one comparison that a logical op on comparisons amounts to, if any.
std::optional<Comparison> mergeComparisons(mlir::Operation *op);

} // namespace lanewise

#endif // LANEWISE_LOWERING_COMPARISON_H
