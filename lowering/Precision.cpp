#include "lowering/Precision.h"

#include "ir/FunctionFacts.h"
#include "lowering/Comparison.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

static constexpr double largestBudget = 0x1p-9;
/// This keeps the time linear.
static constexpr size_t maxOffers = 8;

static double budgetOf(lw::StoreOp store) {
  ElementType type = store.getView().type;
  // The terms of a sum may cancel, so they get the smaller budget.
  if (type == ElementType::F16 ||
      (type != ElementType::F32 && store.getView().summed))
    return 0x1p-12;
  // Truncation takes the whole of the last place.
  bool isRoundedBf16 = type == ElementType::BF16 && !store.getTruncate();
  return isRoundedBf16 || isQuantized(type) ? largestBudget : 0;
}

static bool haveSameSign(const FloatRange &a, const FloatRange &b) {
  return (a.lo >= 0 && b.lo >= 0) || (a.hi <= 0 && b.hi <= 0);
}

/// No relative error changes a value's sign, or whether it is NaN.
static bool ignoresErrors(Operation *op) {
  std::optional<Comparison> test = isa<arith::CmpFOp>(op)
                                       ? Comparison::match(op->getResult(0))
                                       : std::nullopt;
  return test && (test->bound == 0 || test->onlyTestsNaN());
}

Precision::Precision(lw::KernelOp kernel, recipes::MachineKind machine)
    : machine(machine), premises(findPremises(kernel)), ranges(kernel),
      uniformity(kernel) {
  for (Operation &op : *kernel.getBody())
    if (op.getNumResults() == 1)
      collectOffers(&op);
  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    auto store = dyn_cast<lw::StoreOp>(op);
    double budget = store ? budgetOf(store) : budgets.lookup(op.getResult(0));
    if (auto stated = dyn_cast<lw::TolerateOp>(op))
      budget = std::max<double>(budget, stated.getError().convertToFloat());
    if (!ignoresErrors(&op))
      spend(&op, budget);
  }
}

Precision::Offers Precision::combine(const Offers &a, const Offers &b,
                                     bool errorsAdd) {
  SmallVector<Offer, 16> all;
  for (Offer x : a)
    for (Offer y : b)
      all.push_back({errorsAdd ? x.error + y.error : std::max(x.error, y.error),
                     x.cycles + y.cycles});
  llvm::sort(all, [](Offer x, Offer y) {
    return std::pair(x.error, x.cycles) < std::pair(y.error, y.cycles);
  });
  Offers best = {all.front()};
  for (Offer offer : all)
    if (offer.cycles < best.back().cycles && offer.error <= largestBudget)
      best.push_back(offer);
  if (best.size() > maxOffers)
    best.erase(best.begin() + 1, best.end() - (maxOffers - 1));
  return best;
}

/// Dividing by a uniform value multiplies by its exact reciprocal.
Precision::Offers Precision::ownOffers(Operation *op) const {
  if (!recipes::isFunction(op) || recipes::isAbsorbed(op) ||
      (isa<arith::DivFOp>(op) && uniformity.isUniform(op->getOperand(1))))
    return {{}};
  Offers own;
  for (const recipes::Recipe &recipe : recipes::listRecipes(op, machine))
    own.push_back({recipe.error, double(recipe.cycles)});
  return combine(own, {{}}, /*errorsAdd=*/true);
}

void Precision::collectOffers(Operation *op) {
  Offers worstTerm = {{}};
  for (const Term &term : termsOf(op)) {
    Offers sum = {{}};
    for (Value operand : term)
      sum = combine(sum, offers[operand], /*errorsAdd=*/true);
    worstTerm = combine(worstTerm, sum, /*errorsAdd=*/false);
  }
  // Its error is spent, whatever its users can afford. They may afford more.
  if (auto stated = dyn_cast<lw::TolerateOp>(op);
      stated && worstTerm.size() > 1) {
    double spent = stated.getError().convertToFloat();
    for (Offer &offer : worstTerm)
      offer.error = std::max(offer.error, spent);
  }
  offers[op->getResult(0)] =
      combine(worstTerm, ownOffers(op), /*errorsAdd=*/true);
}

void Precision::spend(Operation *op, double budget) {
  SmallVector<std::pair<Value, double>, 3> granted;
  Offers own = ownOffers(op), none = {{}};
  for (const Term &term : termsOf(op)) {
    const Offers &first = term.empty() ? none : offers.at(term[0]);
    const Offers &second = term.size() < 2 ? none : offers.at(term[1]);
    std::array<double, 3> errors = {};
    double fewest = infinity;
    for (Offer x : first)
      for (Offer y : second)
        for (Offer z : own)
          // Sums in another order may differ in their last bit.
          if (x.error + y.error + z.error <= budget * (1 + 0x1p-40) &&
              x.cycles + y.cycles + z.cycles < fewest) {
            fewest = x.cycles + y.cycles + z.cycles;
            errors = {x.error, y.error, z.error};
          }
    tolerances[op] = errors[2];
    for (auto [operand, error] : llvm::zip(term, errors))
      granted.emplace_back(operand, error);
  }
  // An operand that is in no term gets nothing.
  for (Value operand : op->getOperands())
    if (llvm::count(llvm::make_first_range(granted), operand) <
        llvm::count(op->getOperands(), operand))
      granted.emplace_back(operand, 0);
  for (auto [operand, error] : granted) {
    double &least = budgets.try_emplace(operand, error).first->second;
    least = std::min(least, error);
  }
}

SmallVector<Precision::Term, 2> Precision::termsOf(Operation *op) const {
  using Terms = SmallVector<Term, 2>;
  auto x = [&](unsigned i) { return op->getOperand(i); };
  auto range = [&](unsigned i) {
    return ranges.rangeOf(x(i), premises.lookup(op));
  };
  auto eachIf = [&](bool passes) {
    Terms terms;
    for (Value operand : op->getOperands())
      terms.push_back({operand});
    return passes ? terms : Terms();
  };
  return llvm::TypeSwitch<Operation *, Terms>(op)
      .Case([&](lw::ReduceOp reduce) {
        return eachIf(reduce.getCombiner() != Combiner::Add ||
                      haveSameSign(range(0), range(0)));
      })
      .Case<lw::StoreOp, lw::TolerateOp, arith::NegFOp, math::AbsFOp,
            arith::MinimumFOp, arith::MaximumFOp, arith::MinNumFOp,
            arith::MaxNumFOp>([&](auto) { return eachIf(true); })
      .Case([&](math::CopySignOp) { return Terms{{x(0)}}; })
      .Case([&](arith::SelectOp) { return Terms{{x(1)}, {x(2)}}; })
      .Case<arith::MulFOp, arith::DivFOp>(
          [&](auto) { return Terms{{x(0), x(1)}}; })
      .Case([&](arith::AddFOp) {
        return eachIf(haveSameSign(range(0), range(1)));
      })
      .Case([&](arith::SubFOp) {
        return eachIf(haveSameSign(range(0), -range(1)));
      })
      .Case([&](math::FmaOp) {
        return haveSameSign(range(0) * range(1), range(2))
                   ? Terms{{x(0), x(1)}, {x(2)}}
                   : Terms();
      })
      .Default([&](Operation *) {
        const lw::FunctionFacts *facts = lw::findFacts(op);
        bool damps = facts && facts->dampsErrors(llvm::map_to_vector(
                                  llvm::seq(op->getNumOperands()), range));
        return Terms{damps ? Term(op->getOperands()) : Term()};
      });
}
