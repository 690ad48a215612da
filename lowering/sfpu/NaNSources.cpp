#include "lowering/sfpu/NaNSources.h"

#include "ir/NaNFlow.h"
#include "lowering/Comparison.h"
#include "lowering/RangeAnalysis.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;

/// One bit for each source. Sources past the last bit are not followed.
using SourceSet = uint64_t;
static constexpr unsigned maxSources = 64;

bool lanewise::ridesInProduct(Operation *function, Value operand) {
  auto product = function->hasOneUse()
                     ? dyn_cast<arith::MulFOp>(*function->user_begin())
                     : nullptr;
  if (!product)
    return false;
  Value other =
      product.getOperand(product.getLhs().getDefiningOp() == function);
  auto multiple = operand.getDefiningOp<arith::MulFOp>();
  std::optional<float> factor =
      multiple ? constantOf(multiple.getRhs()) : std::nullopt;
  return other == operand ||
         (factor && std::isnormal(*factor) && other == multiple.getLhs());
}

/// A sum such as x + bias makes NaNs of its own, so it stands in for its terms.
static bool isSource(Operation *op) {
  auto isLoad = [](Value value) { return value.getDefiningOp<lw::LoadOp>(); };
  return isa<lw::LoadOp>(op) || (isa<arith::AddFOp, arith::SubFOp>(op) &&
                                 llvm::all_of(op->getOperands(), isLoad));
}

namespace {
/// For each value, the sources whose NaN is certain to make it NaN.
class Poisoning {
public:
  /// A constant NaN counts for every source.
  SourceSet of(Value value) const { return sets.lookup(value); }

  SourceSet ofAnyOperand(Operation *op) const {
    SourceSet any = 0;
    for (Value operand : op->getOperands())
      any |= constantOf(operand) ? 0 : of(operand);
    return any;
  }

  void visit(Operation *op) {
    if (op->getNumResults() == 0)
      return;
    Value result = op->getResult(0);
    if (isSource(op) && sources.size() < maxSources) {
      sets[result] = SourceSet{1} << sources.size();
      sources.push_back(result);
    } else if (result.getType().isInteger(1)) {
      verdicts[result] = judge(op);
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      sets[result] =
          choose(select, of(select.getTrueValue()), of(select.getFalseValue()));
    } else if (matchPattern(result, m_NaNFloat())) {
      sets[result] = ~SourceSet{0};
    } else if (lw::passesNaNOn(op)) {
      sets[result] = ofAnyOperand(op);
    }
  }

  SmallVector<Value> sources;

private:
  /// The sources whose NaN is certain to make a condition hold, and to make it
  /// fail.
  struct Verdict {
    SourceSet holds = 0, fails = 0;
  };

  /// The sources that are in the set of the arm which their NaN selects.
  SourceSet choose(arith::SelectOp select, SourceSet first,
                   SourceSet second) const {
    Verdict test = verdicts.lookup(select.getCondition());
    return (first & second) | (test.holds & first) | (test.fails & second);
  }

  Verdict judge(Operation *op) const {
    if (auto test = dyn_cast<arith::CmpFOp>(op))
      return Comparison::outcomesOf(test.getPredicate()) & Comparison::Unordered
                 ? Verdict{.holds = ofAnyOperand(op)}
                 : Verdict{.fails = ofAnyOperand(op)};
    if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op))
      return {.holds = matchPattern(op, m_One()) ? ~SourceSet{0} : 0};
    Verdict a = verdicts.lookup(op->getOperands().take_back(2).front());
    Verdict b = verdicts.lookup(op->getOperands().back());
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return {choose(select, a.holds, b.holds),
              choose(select, a.fails, b.fails)};
    if (isa<arith::XOrIOp>(op))
      return {a.fails & b.holds, a.holds & b.holds};
    return isa<arith::AndIOp>(op)
               ? Verdict{a.holds & b.holds, a.fails | b.fails}
               : Verdict{a.holds | b.holds, a.fails & b.fails};
  }

  DenseMap<Value, Verdict> verdicts;
  DenseMap<Value, SourceSet> sets;
};
} // namespace

SmallVector<Value>
lanewise::findNaNSources(lw::KernelOp kernel,
                         function_ref<int(Operation *)> costOf) {
  // A load's NaN must then reach the other columns too.
  if (!kernel.getOps<lw::ReduceOp>().empty())
    return {};
  Poisoning poisoning;
  std::array<int, maxSources> costs = {};
  SourceSet inEveryStore = ~SourceSet{0};
  for (Operation &op : *kernel.getBody()) {
    poisoning.visit(&op);
    // A quotient tests only its divisor.
    SourceSet tested = isa<arith::DivFOp>(op) ? poisoning.of(op.getOperand(1))
                                              : poisoning.ofAnyOperand(&op);
    if (int cost = costOf(&op))
      for (SourceSet rest = tested; rest; rest &= rest - 1)
        costs[llvm::countr_zero(rest)] += cost;
    if (isa<lw::StoreOp>(op))
      inEveryStore &= poisoning.ofAnyOperand(&op);
  }
  SmallVector<Value> worthwhile;
  for (auto [bit, source] : llvm::enumerate(poisoning.sources))
    if (costs[bit] >= cyclesOfNaNTest && inEveryStore >> bit & 1)
      worthwhile.push_back(source);
  return worthwhile;
}
