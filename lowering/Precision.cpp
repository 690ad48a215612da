#include "lowering/Precision.h"

#include "ir/FunctionFacts.h"
#include "lowering/Uniformity.h"
#include "lowering/recipes/Recipe.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

static double budgetOf(lw::StoreOp store) {
  ElementType type = store.getView().type;
  if (type == ElementType::F16)
    return 0x1p-12;
  // Truncation takes the whole of the last place.
  bool isRoundedBf16 = type == ElementType::BF16 && !store.getTruncate();
  return isRoundedBf16 || isQuantized(type) ? 0x1p-9 : 0;
}

static bool haveSameSign(const FloatRange &a, const FloatRange &b) {
  return (a.lo >= 0 && b.lo >= 0) || (a.hi <= 0 && b.hi <= 0);
}

/// Dividing by a uniform value multiplies by its exact reciprocal.
static bool needsBudget(Operation *op, const Uniformity &uniformity) {
  return recipes::isFunction(op) &&
         !(isa<arith::DivFOp>(op) && uniformity.isUniform(op->getOperand(1)));
}

Precision::Precision(lw::KernelOp kernel) : ranges(kernel) {
  Uniformity uniformity(kernel);
  auto hasInexactOperand = [&](Operation &op) {
    return llvm::any_of(op.getOperands(),
                        [&](Value value) { return inexact.contains(value); });
  };
  for (Operation &op : *kernel.getBody())
    if (needsBudget(&op, uniformity) || hasInexactOperand(op))
      inexact.insert(op.result_begin(), op.result_end());

  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    auto store = dyn_cast<lw::StoreOp>(op);
    double budget = store ? budgetOf(store) : budgets.lookup(op.getResult(0));
    if (auto stated = dyn_cast<lw::TolerateOp>(op))
      budget = stated.getError().convertToFloat();
    if (needsBudget(&op, uniformity)) {
      // A function that passes errors on keeps half for its own.
      if (hasInexactOperand(op) && sharesOf(&op).front() > 0)
        budget /= 2;
      tolerances[&op] = budget;
    }
    distribute(&op, budget);
  }
}

void Precision::distribute(Operation *op, double budget) {
  for (auto [operand, share] : llvm::zip(op->getOperands(), sharesOf(op))) {
    double &smallest = budgets.try_emplace(operand, budget).first->second;
    smallest = std::min(smallest, budget * share);
  }
}

SmallVector<double, 3> Precision::sharesOf(Operation *op) const {
  using Shares = SmallVector<double, 3>;
  auto range = [&](unsigned i) { return ranges.rangeOf(op->getOperand(i)); };
  auto ofFactor = [&] {
    return inexact.contains(op->getOperand(0)) &&
                   inexact.contains(op->getOperand(1))
               ? 0.5
               : 1.0;
  };
  auto each = [&](double share) { return Shares(op->getNumOperands(), share); };
  return llvm::TypeSwitch<Operation *, Shares>(op)
      .Case([&](lw::ReduceOp reduce) {
        return each(reduce.getCombiner() != Combiner::Add ||
                    haveSameSign(range(0), range(0)));
      })
      .Case<lw::StoreOp, lw::TolerateOp, arith::NegFOp, math::AbsFOp,
            arith::MinimumFOp, arith::MaximumFOp, arith::MinNumFOp,
            arith::MaxNumFOp>([&](auto) { return each(1); })
      .Case([&](math::CopySignOp) { return Shares{1, 0}; })
      .Case([&](arith::SelectOp) { return Shares{0, 1, 1}; })
      .Case<arith::MulFOp, arith::DivFOp>(
          [&](auto) { return each(ofFactor()); })
      .Case(
          [&](arith::AddFOp) { return each(haveSameSign(range(0), range(1))); })
      .Case([&](arith::SubFOp) {
        return each(haveSameSign(range(0), -range(1)));
      })
      .Case([&](math::FmaOp) {
        return haveSameSign(range(0) * range(1), range(2))
                   ? Shares{ofFactor(), ofFactor(), 1}
                   : each(0);
      })
      .Default([&](Operation *) {
        const lw::FunctionFacts *facts = lw::findFacts(op);
        return each(facts && facts->dampsErrors(llvm::map_to_vector(
                                 llvm::seq(op->getNumOperands()), range)));
      });
}
