#include "lowering/sfpu/NaNSources.h"

#include "ir/NaNFlow.h"
#include "lowering/Comparison.h"
#include "lowering/RangeAnalysis.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;

/// One bit for each load. Loads past the last bit are not followed.
using LoadSet = uint64_t;
static constexpr unsigned maxLoads = 64;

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

namespace {
/// For each value, the loads whose NaN is certain to make it NaN.
class Poisoning {
public:
  /// A constant NaN counts for every load.
  LoadSet of(Value value) const { return sets.lookup(value); }

  LoadSet ofAnyOperand(Operation *op) const {
    LoadSet any = 0;
    for (Value operand : op->getOperands())
      any |= constantOf(operand) ? 0 : of(operand);
    return any;
  }

  void visit(Operation *op) {
    if (op->getNumResults() == 0)
      return;
    Value result = op->getResult(0);
    if (isa<lw::LoadOp>(op) && loads.size() < maxLoads) {
      sets[result] = LoadSet{1} << loads.size();
      loads.push_back(result);
    } else if (result.getType().isInteger(1)) {
      verdicts[result] = judge(op);
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      sets[result] =
          choose(select, of(select.getTrueValue()), of(select.getFalseValue()));
    } else if (matchPattern(result, m_NaNFloat())) {
      sets[result] = ~LoadSet{0};
    } else if (lw::passesNaNOn(op)) {
      sets[result] = ofAnyOperand(op);
    }
  }

  SmallVector<Value> loads;

private:
  /// The loads whose NaN is certain to make a condition hold, and to make it
  /// fail.
  struct Verdict {
    LoadSet holds = 0, fails = 0;
  };

  /// The loads that are in the set of the arm which their NaN selects.
  LoadSet choose(arith::SelectOp select, LoadSet first, LoadSet second) const {
    Verdict test = verdicts.lookup(select.getCondition());
    return (first & second) | (test.holds & first) | (test.fails & second);
  }

  Verdict judge(Operation *op) const {
    if (auto test = dyn_cast<arith::CmpFOp>(op))
      return Comparison::outcomesOf(test.getPredicate()) & Comparison::Unordered
                 ? Verdict{.holds = ofAnyOperand(op)}
                 : Verdict{.fails = ofAnyOperand(op)};
    if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op))
      return {.holds = matchPattern(op, m_One()) ? ~LoadSet{0} : 0};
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
  DenseMap<Value, LoadSet> sets;
};
} // namespace

SmallVector<Value>
lanewise::findNaNSources(lw::KernelOp kernel,
                         function_ref<int(Operation *)> costOf) {
  // A load's NaN must then reach the other columns too.
  if (!kernel.getOps<lw::ReduceOp>().empty())
    return {};
  Poisoning poisoning;
  std::array<int, maxLoads> costs = {};
  LoadSet inEveryStore = ~LoadSet{0};
  for (Operation &op : *kernel.getBody()) {
    poisoning.visit(&op);
    if (int cost = costOf(&op))
      for (LoadSet rest = poisoning.ofAnyOperand(&op); rest; rest &= rest - 1)
        costs[llvm::countr_zero(rest)] += cost;
    if (isa<lw::StoreOp>(op))
      inEveryStore &= poisoning.ofAnyOperand(&op);
  }
  SmallVector<Value> sources;
  for (auto [bit, load] : llvm::enumerate(poisoning.loads))
    if (costs[bit] >= cyclesOfNaNTest && inEveryStore >> bit & 1)
      sources.push_back(load);
  return sources;
}
