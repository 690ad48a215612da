#include "lowering/sfpu/NaNSources.h"

#include "ir/NaNFlow.h"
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
  LoadSet of(Value value) const { return sets.lookup(value); }

  LoadSet ofAnyOperand(Operation *op) const {
    LoadSet any = 0;
    for (Value operand : op->getOperands())
      any |= of(operand);
    return any;
  }

  void visit(Operation *op) {
    if (isa<lw::LoadOp>(op) && loads.size() < maxLoads) {
      sets[op->getResult(0)] = LoadSet{1} << loads.size();
      loads.push_back(op->getResult(0));
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      sets[select] = ofSelect(select);
    } else if (lw::passesNaNOn(op)) {
      sets[op->getResult(0)] = ofAnyOperand(op);
    }
  }

  SmallVector<Value> loads;

private:
  LoadSet ofSelect(arith::SelectOp select) const {
    auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
    bool isGuard = test && test.getPredicate() == arith::CmpFPredicate::UNO &&
                   matchPattern(select.getTrueValue(), m_NaNFloat());
    if (isGuard)
      return ofAnyOperand(test) | of(select.getFalseValue());
    return of(select.getTrueValue()) & of(select.getFalseValue());
  }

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
