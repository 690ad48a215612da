// Differentiates in reverse mode, where the compiler uses forward mode. A node
// that a select, maximum or minimum cuts off gets no adjoint, rather than zero.

#include "verify/check/Gradients.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::check;
using enum OpKind;
using Slot = std::optional<size_t>;

/// Stands in for an input or scalar that no gradient depends on.
static constexpr float anyValue = 0.75;

namespace {
struct Adjoint {
  double value = 0;
  /// Whether the order of the chain rule's steps decides the value, or a select
  /// that f32 may take either way.
  bool isDoubtful = false;
  /// The sum of its terms' magnitudes, which bounds double's own rounding.
  double size = std::abs(value);
};

class GradientReference {
public:
  GradientReference(Evaluator evaluator, const Signature &forward,
                    const Signature &backward, Reference steps);

  void operator()(const Instance &instance, std::span<Expected> stored);

private:
  void runForward(const Instance &instance);
  void propagate(const PlainOp &node, Adjoint adjoint, double result);
  void accumulate(size_t node, Adjoint adjoint);

  Evaluator evaluator;
  Reference steps;
  std::vector<Scalar> forwardScalars;
  /// By the forward kernel's slot: where the backward one has its value, and
  /// where its gradient.
  std::vector<Slot> valueSlots, gradientSlots;

  std::vector<double> loaded;
  std::span<const Estimate> values;
  std::vector<std::optional<Adjoint>> adjoints;
};
} // namespace

GradientReference::GradientReference(Evaluator evaluator,
                                     const Signature &forward,
                                     const Signature &backward, Reference steps)
    : evaluator(std::move(evaluator)), steps(std::move(steps)),
      forwardScalars(forward.scalars) {
  for (const View &view : forward.views) {
    for (unsigned part : {0, 1}) {
      valueSlots.push_back(findSlot(backward, view.name, part));
      gradientSlots.push_back(findSlot(backward, "d" + view.name, part));
    }
  }
}

void GradientReference::runForward(const Instance &instance) {
  loaded.clear();
  for (Slot slot : valueSlots)
    loaded.push_back(slot ? instance.loaded[*slot] : anyValue);
  ScalarValues scalars = instance.scalars;
  for (const Scalar &scalar : forwardScalars)
    scalars.try_emplace(scalar.name, scalar.type == ElementType::F32
                                         ? std::bit_cast<uint32_t>(anyValue)
                                         : 0);
  values = evaluator.run({instance.row, instance.column, loaded, scalars});
}

void GradientReference::accumulate(size_t node, Adjoint adjoint) {
  Adjoint sum = adjoints[node].value_or(Adjoint());
  adjoints[node] = {sum.value + adjoint.value,
                    sum.isDoubtful || adjoint.isDoubtful,
                    sum.size + adjoint.size};
}

void GradientReference::propagate(const PlainOp &node, Adjoint adjoint,
                                  double result) {
  auto operand = [&](size_t index) {
    return values[node.operands[index]].value;
  };
  auto pass = [&](size_t index, double slope = 1) {
    accumulate(node.operands[index],
               {adjoint.value * slope,
                adjoint.isDoubtful || !std::isfinite(slope),
                adjoint.size * std::abs(slope)});
  };
  auto passToEither = [&](size_t first, size_t second) {
    adjoint.isDoubtful = true;
    pass(first);
    pass(second);
  };
  auto signOf = [](double x) { return std::copysign(1, x); };
  bool isMinimum = node.kind == Minimum || node.kind == MinNum;
  for (size_t place : node.operands)
    adjoint.isDoubtful |= !values[place].isDecided && node.kind != Select;

  switch (node.kind) {
  case Identity:
  case Round:
    return pass(0);
  case Neg:
    return pass(0, -1);
  case Add:
  case Sub:
    pass(0);
    return pass(1, node.kind == Add ? 1 : -1);
  case Fma:
    pass(2);
    [[fallthrough]];
  case Mul:
    pass(0, operand(1));
    return pass(1, operand(0));
  case Div:
    pass(0, 1 / operand(1));
    return pass(1, -result / operand(1));
  case Rcp:
    return pass(0, -result * result);
  case Call:
    return pass(0, node.callee->slope(operand(0)));
  case Abs:
    if (operand(0) != 0)
      pass(0, std::isnan(result) ? result : signOf(operand(0)));
    return;
  case CopySign:
    adjoint.isDoubtful |=
        !(operand(0) * operand(1) != 0) || std::isnan(operand(0) + operand(1));
    return pass(0, signOf(operand(0)) * signOf(operand(1)));
  case Select:
    if (!values[node.operands[0]].isDecided)
      return passToEither(1, 2);
    adjoint.isDoubtful |= std::isnan(result);
    return pass(operand(0) != 0 ? 1 : 2);
  case Minimum:
  case Maximum:
  case MinNum:
  case MaxNum:
    if (std::isnan(result) || adjoint.isDoubtful)
      return passToEither(0, 1);
    // A tie goes to a maximum's second operand, and to a minimum's first.
    return pass(std::isnan(operand(1)) || (isMinimum ? operand(0) <= operand(1)
                                                     : operand(0) > operand(1))
                    ? 0
                    : 1);
  default:
    return;
  }
}

/// The constants of a derivative's formula are rounded, which its interval does
/// not know.
static bool agree(double gradient, Interval bounds) {
  double width = bounds.isPoint() ? 0 : bounds.high - bounds.low;
  return bounds.hasNumbers() &&
         (!std::isfinite(width) ||
          widen(bounds, 0x1p-22, width + tinyValue).contains(gradient));
}

/// `expected` comes from the backward kernel's own steps.
static void correct(Expected &expected, std::optional<Adjoint> adjoint) {
  if (adjoint && (adjoint->isDoubtful || std::isnan(adjoint->value))) {
    expected.nanIsExempt = true;
    return;
  }
  double gradient = adjoint ? adjoint->value : 0;
  // Terms that cancel even in double leave only their size to judge by.
  if (adjoint && std::abs(gradient) < 0x1p-24 * adjoint->size &&
      widen(*expected.bounds, 0, 0x1p-46 * adjoint->size).contains(gradient))
    return;
  if (!agree(gradient, *expected.bounds))
    expected = {.value = gradient};
  else if (expected.kind == Expected::Kind::Rounded)
    expected.value = gradient;
}

void GradientReference::operator()(const Instance &instance,
                                   std::span<Expected> stored) {
  steps(instance, stored);
  runForward(instance);
  const PlainBody &body = evaluator.body();
  adjoints.assign(body.size(), std::nullopt);
  std::vector<std::optional<Adjoint>> gradients(stored.size());
  for (size_t index = body.size(); index-- > 0;) {
    const PlainOp &node = body[index];
    bool isStore = node.kind == Store || node.kind == TruncatingStore;
    Slot slot = isStore || node.kind == Load
                    ? gradientSlots[static_cast<size_t>(node.immediate)]
                    : Slot();
    if (slot && isStore)
      accumulate(node.operands[0], {instance.loaded[*slot]});
    else if (slot)
      gradients[*slot] = adjoints[index];
    else if (adjoints[index])
      propagate(node, *adjoints[index], values[index].value);
  }
  for (auto [expected, gradient] : llvm::zip_equal(stored, gradients))
    if (expected.bounds)
      correct(expected, gradient);
}

Reference check::gradientReference(PlainBody body, const Signature &forward,
                                   const Signature &backward, Reference steps,
                                   TargetFamily family) {
  return GradientReference(Evaluator(std::move(body), family), forward,
                           backward, std::move(steps));
}
