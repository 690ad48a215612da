#include "lowering/sfpu/Passthrough.h"

#include "ir/NaNFlow.h"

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
  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  auto input = compare ? compare.getLhs().getDefiningOp<lw::LoadOp>() : nullptr;
  std::optional<float> bound =
      input ? constantOf(compare.getRhs()) : std::nullopt;
  if (!bound)
    return std::nullopt;
  bool keepsIfTrue = select.getTrueValue() == input;
  Value other = keepsIfTrue ? select.getFalseValue() : select.getTrueValue();
  auto changesAt = [&](float difference) {
    return arith::applyCmpPredicate(compare.getPredicate(), APFloat(difference),
                                    APFloat(0.0F)) != keepsIfTrue;
  };
  if ((!keepsIfTrue && select.getFalseValue() != input) ||
      (changesAt(quietNaN) && !lw::inheritsNaN(other, input)))
    return std::nullopt;
  return Choice{input,         other,        *bound,
                changesAt(-1), changesAt(0), changesAt(1)};
}

/// The flag goes by the sign bit, so either side may get a zero.
static bool keepsZero(lw::KernelOp kernel, const Choice &choice) {
  RangeAnalysis ranges;
  for (Operation &op : *kernel.getBody()) {
    ranges.visit(&op);
    if (&op == choice.input)
      ranges.assume(op.getResult(0), FloatRange::of(0));
  }
  FloatRange result = ranges.rangeOf(choice.other);
  return result.lo == 0 && result.hi == 0 && !result.mayBeNaN();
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
  Value distance = !changesBelow ? e.fma(input, -1.0F, bound)
                   : bound == 0  ? input
                                 : e.sub(input, bound);
  // Blackhole's arithmetic gives no negative NaN.
  bool isPlain = !e.rangeOf(input).mayBeNaN() || passesNaN(e.machine()) ||
                 (!e.onWormhole() && distance != input);
  return e.select(isPlain ? e.hasSignBit(distance)
                          : e.isNegativeNumber(distance),
                  result, input);
}
