#include "lowering/sfpu/Passthrough.h"

#include "ir/NaNFlow.h"
#include "lowering/Comparison.h"
#include "lowering/sfpu/Reshape.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;
using recipes::MachineKind;

namespace {
/// `other` where the input compares with `bound` in that way, else the input.
struct Choice {
  lw::LoadOp input;
  Value other;
  float bound = 0;
  bool ifLess = false, ifEqual = false, ifGreater = false;
};
} // namespace

static std::optional<Choice> matchExtremum(Operation *op) {
  auto input = op->getOperand(0).getDefiningOp<lw::LoadOp>();
  std::optional<float> bound = constantOf(op->getOperand(1));
  if (!input || !bound)
    return std::nullopt;
  bool isMaximum = isa<arith::MaximumFOp>(op);
  return Choice{input, op->getOperand(1), *bound, isMaximum, false, !isMaximum};
}

static std::optional<Choice> matchSelect(arith::SelectOp select) {
  std::optional<Comparison> changes = Comparison::match(select.getCondition());
  auto input = changes ? changes->x.getDefiningOp<lw::LoadOp>() : nullptr;
  if (!input)
    return std::nullopt;
  bool keepsIfTrue = select.getTrueValue() == input;
  Value other = keepsIfTrue ? select.getFalseValue() : select.getTrueValue();
  changes = keepsIfTrue ? changes->inverted() : changes;
  if ((!keepsIfTrue && select.getFalseValue() != input) ||
      (changes->holdsIf(Comparison::Unordered) &&
       !lw::inheritsNaN(other, input)))
    return std::nullopt;
  return Choice{input,
                other,
                changes->bound,
                changes->holdsIf(Comparison::Less),
                changes->holdsIf(Comparison::Equal),
                changes->holdsIf(Comparison::Greater)};
}

/// The flag goes by the sign bit, so either side may get a zero.
static bool keepsZero(lw::KernelOp kernel, Choice choice) {
  return vanishes(RangeAnalysis(kernel, {choice.input, FloatRange::of(0)}),
                  choice.other);
}

std::optional<Passthrough> Passthrough::split(lw::KernelOp kernel) {
  auto stores = kernel.getOps<lw::StoreOp>();
  if (!llvm::hasSingleElement(stores) || !kernel.getOps<lw::ReduceOp>().empty())
    return std::nullopt;
  lw::StoreOp store = *stores.begin();
  Operation *op = store.getValue().getDefiningOp();
  std::optional<Choice> choice;
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    choice = matchExtremum(op);
  else if (auto select = dyn_cast<arith::SelectOp>(op))
    choice = matchSelect(select);
  if (!choice || choice->ifLess == choice->ifGreater ||
      choice->input.getView().type != store.getView().type)
    return std::nullopt;
  // Otherwise the input's distance from the bound could vanish or be NaN.
  float size = std::abs(choice->bound);
  bool isSafe = size == 0 ? keepsZero(kernel, *choice)
                          : size > 0x1p-100 && size < 0x1p100;
  if (!isSafe)
    return std::nullopt;

  Passthrough result;
  result.input = choice->input;
  result.changesBelow = choice->ifLess;
  result.bound =
      choice->ifEqual && size != 0
          ? std::nextafter(choice->bound, choice->ifLess ? infinity : -infinity)
          : choice->bound;
  auto product = choice->other.getDefiningOp<arith::MulFOp>();
  result.isProduct = product && product.getLhs() == result.input &&
                     constantOf(product.getRhs());
  OpBuilder builder(choice->input);
  result.changed = builder.clone(*choice->input)->getResult(0);
  store.getValueMutable().assign(choice->other);
  // The analyses that follow count uses.
  Operation *test = op->getOperand(0).getDefiningOp<arith::CmpFOp>();
  for (Operation *dead : {op, test})
    if (dead && dead->use_empty())
      dead->erase();
  result.input.replaceAllUsesWith(result.changed);
  return result;
}

/// On Blackhole a product keeps the NaNs that the sign alone sends to it.
bool Passthrough::passesNaN(MachineKind machine) const {
  return machine == MachineKind::Blackhole && isProduct;
}

FloatRange Passthrough::narrow(FloatRange range, MachineKind machine) const {
  (changesBelow ? range.hi : range.lo) = bound;
  return passesNaN(machine) ? range : range.withNaN(NaNKind::Never);
}

Value Passthrough::join(recipes::RecipeBuilder &e, Value result) const {
  if (!changesBelow || bound != 0)
    return e.select(e.isBeyond(input, bound, changesBelow), result, input);
  bool isPlain = !e.rangeOf(input).mayBeNaN() || passesNaN(e.machine());
  return e.select(isPlain ? e.hasSignBit(input) : e.isNegativeNumber(input),
                  result, input);
}
