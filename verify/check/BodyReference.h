// Evaluates a body from the error bounds that are documented for each op.

#ifndef LANEWISE_VERIFY_CHECK_BODYREFERENCE_H
#define LANEWISE_VERIFY_CHECK_BODYREFERENCE_H

#include "lanewise/ir/Target.h"
#include "verify/check/PlainBody.h"
#include "verify/check/Samples.h"

namespace lanewise::check {

/// Which kind of step has left f32's range on the way to a value, if any.
enum class RangeLoss { None, InArithmetic, InFunction };

/// A value in double precision, and the interval that f32 arithmetic may reach.
/// Where a select cannot be decided, the interval covers both sides.
struct Estimate {
  double value = 0;
  Interval bounds;
  /// False once `value` rests on a step that f32 may have taken another way.
  bool isDecided = true;
  RangeLoss rangeLoss = RangeLoss::None;
  /// As in Expected.
  bool nanIsExempt = true;
};

class Evaluator {
public:
  Evaluator(PlainBody body, TargetFamily family);

  /// An estimate for each column and node. A store has that of its operand.
  const Grid<Estimate> &run(const Row &row);
  const PlainBody &body() const { return nodes; }
  bool isOnSfpu() const { return onSfpu; }

private:
  Estimate evaluate(const PlainOp &node, const Row &row, int64_t column) const;
  Estimate reduce(const PlainOp &node, int64_t start, int64_t end) const;
  Estimate evaluateArithmetic(const PlainOp &node) const;
  void traceRange(size_t index);
  const Estimate &operand(const PlainOp &node, size_t index) const {
    return estimates[node.operands[std::min(index, node.operands.size() - 1)]];
  }
  Interval flushed(Interval a) const { return onSfpu ? allowFlush(a) : a; }
  Interval rounded(Interval a) const { return flushed(roundOutward(a)); }

  PlainBody nodes;
  Grid<Estimate> all;
  /// Those of the column in hand.
  std::span<Estimate> estimates;
  /// For each node, whether it is a function of at most one load.
  std::vector<bool> isUnary;
  bool onSfpu;
};

/// What the reductions of `body`, and the views by group, ask of the samples.
Grouping findGrouping(const PlainBody &body, const Signature &signature,
                      TargetFamily family);

/// Expects of each store what an Evaluator gives for it.
Reference bodyReference(PlainBody body, TargetFamily family);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_BODYREFERENCE_H
