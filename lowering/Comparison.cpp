#include "lowering/Comparison.h"

#include "lowering/RangeAnalysis.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;

unsigned Comparison::outcomesOf(arith::CmpFPredicate predicate) {
  unsigned outcomes = 0;
  for (auto [outcome, sample] : {std::pair(Less, -1.0F),
                                 {Equal, 0.0F},
                                 {Greater, 1.0F},
                                 {Unordered, quietNaN}})
    if (arith::applyCmpPredicate(predicate, APFloat(sample), APFloat(0.0F)))
      outcomes |= outcome;
  return outcomes;
}

std::optional<Comparison> Comparison::match(Value condition) {
  auto op = condition.getDefiningOp<arith::CmpFOp>();
  if (!op)
    return std::nullopt;
  Comparison found = {op.getLhs(), 0, outcomesOf(op.getPredicate())};
  if (op.getLhs() == op.getRhs()) {
    found.outcomes = (found.outcomes & Unordered) |
                     (found.holdsIf(Equal) ? Less | Equal | Greater : 0);
    return found;
  }
  std::optional<float> bound = constantOf(op.getRhs());
  if (!bound) {
    bound = constantOf(std::exchange(found.x, op.getRhs()));
    if (found.holdsIf(Less) != found.holdsIf(Greater))
      found.outcomes ^= Less | Greater;
  }
  if (!bound || std::isnan(*bound))
    return std::nullopt;
  found.bound = *bound;
  return found;
}

FloatRange Comparison::range() const {
  FloatRange at = FloatRange::of(bound);
  return {holdsIf(Less) ? -infinity : at.lo,
          holdsIf(Greater) ? infinity : at.hi,
          holdsIf(Unordered) ? NaNKind::Any : NaNKind::Never};
}

Value Comparison::build(OpBuilder &builder, Location loc) const {
  auto predicate = arith::CmpFPredicate::AlwaysFalse;
  while (outcomesOf(predicate) != outcomes)
    predicate = arith::CmpFPredicate(uint64_t(predicate) + 1);
  return arith::CmpFOp::create(
      builder, loc, predicate, x,
      arith::ConstantOp::create(builder, loc, builder.getF32FloatAttr(bound)));
}

std::optional<Comparison> lanewise::mergeComparisons(Operation *op) {
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return std::nullopt;
  std::optional<Comparison> a = Comparison::match(op->getOperand(0));
  if (a && isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return a->inverted();
  std::optional<Comparison> b = Comparison::match(op->getOperand(1));
  if (!a || !b || a->x != b->x || isa<arith::XOrIOp>(op) ||
      (a->bound != b->bound && !a->onlyTestsNaN() && !b->onlyTestsNaN()))
    return std::nullopt;
  return Comparison{a->x, a->onlyTestsNaN() ? b->bound : a->bound,
                    isa<arith::AndIOp>(op) ? a->outcomes & b->outcomes
                                           : a->outcomes | b->outcomes};
}
