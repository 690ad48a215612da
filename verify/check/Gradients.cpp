// Differentiates in reverse mode, where the compiler uses forward mode. A node
// that a select, maximum or minimum cuts off gets no adjoint, rather than zero.

#include "verify/check/Gradients.h"
#include "verify/check/Views.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cfloat>

using namespace lanewise;
using namespace lanewise::check;
using enum OpKind;
using Cell = std::optional<size_t>;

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

  Adjoint operator+(const Adjoint &other) const {
    return {value + other.value, isDoubtful || other.isDoubtful,
            size + other.size};
  }
};

/// Runs the forward body on the inputs of the backward kernel.
class ForwardRun {
public:
  ForwardRun(Evaluator evaluator, const Signature &forward,
             const Signature &backward);

  const Grid<Estimate> &run(const Row &row);

  Evaluator evaluator;
  Signature forward;
  /// By the forward kernel's cell: where the backward one has its value, and
  /// where its gradient.
  std::vector<Cell> valueCells, gradientCells;

private:
  Row forwardRow;
};

class GradientReference : private ForwardRun {
public:
  GradientReference(Evaluator evaluator, const Signature &forward,
                    const Signature &backward, Reference steps)
      : ForwardRun(std::move(evaluator), forward, backward),
        steps(std::move(steps)), backward(backward) {}

  void operator()(const Row &row, Grid<Expected> &stored);

private:
  void visit(size_t index, const Row &row, int64_t column);
  void propagateReduction(size_t index, int64_t start, int64_t end);
  void propagate(const PlainOp &node, Adjoint adjoint, double result);
  void accumulate(size_t node, Adjoint adjoint);

  Reference steps;
  Signature backward;
  const Grid<Estimate> *allValues = nullptr;
  /// By node, and by the backward kernel's cell.
  Grid<std::optional<Adjoint>> allAdjoints, gradients;

  // Those of the column in hand.
  std::span<const Estimate> values;
  std::span<std::optional<Adjoint>> adjoints;
};
} // namespace

ForwardRun::ForwardRun(Evaluator evaluator, const Signature &forward,
                       const Signature &backward)
    : evaluator(std::move(evaluator)), forward(forward) {
  for (const View &view : forward.views) {
    for (unsigned part : {0, 1}) {
      valueCells.push_back(findCell(backward, view.name, part));
      gradientCells.push_back(findCell(backward, "d" + view.name, part));
    }
  }
}

const Grid<Estimate> &ForwardRun::run(const Row &row) {
  forwardRow = {.index = row.index,
                .firstColumn = row.firstColumn,
                .headColumns = row.headColumns,
                .scalars = row.scalars};
  forwardRow.loaded.reset(row.columns(), valueCells.size());
  for (auto [index, cell] : llvm::enumerate(valueCells)) {
    Cell alike = cell ? cell : gradientCells[index];
    forwardRow.covered.push_back(alike ? row.covered[*alike] : INT64_MAX);
    for (int64_t column = 0; column < row.columns(); ++column)
      forwardRow.loaded[column][index] =
          cell ? row.loaded[column][*cell] : anyValue;
  }
  for (const Scalar &scalar : forward.scalars)
    forwardRow.scalars.try_emplace(scalar.name,
                                   scalar.type == ElementType::F32
                                       ? std::bit_cast<uint32_t>(anyValue)
                                       : 0);
  return evaluator.run(forwardRow);
}

void GradientReference::accumulate(size_t node, Adjoint adjoint) {
  adjoints[node] = adjoints[node].value_or(Adjoint()) + adjoint;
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
  case Tolerate:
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
  case Pow:
    if (operand(1) != 0)
      pass(0, operand(1) * std::pow(operand(0), operand(1) - 1));
    if (operand(0) != 0 || !(operand(1) >= 0))
      pass(1, std::pow(operand(0), operand(1)) * std::log(operand(0)));
    return;
  case Call:
    // The SFPU has no slope either where it has no sine.
    adjoint.isDoubtful |= node.callee->isWave &&
                          std::abs(operand(0)) > sfpuWaveRange &&
                          evaluator.isOnSfpu();
    if (node.callee->slope)
      pass(0, node.callee->slope(operand(0)));
    return;
  case Abs:
    if (operand(0) != 0)
      pass(0, std::isnan(result) ? result : signOf(operand(0)));
    return;
  case CopySign:
    if (operand(0) == 0)
      return;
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

/// A sum's adjoint goes to every column, and an extreme's evenly to its ties.
void GradientReference::propagateReduction(size_t index, int64_t start,
                                           int64_t end) {
  const PlainOp &node = evaluator.body()[index];
  const Estimate &result = (*allValues)[start][index];
  std::optional<Adjoint> total;
  std::vector<int64_t> receivers;
  for (int64_t column = start; column < end; ++column) {
    if (const std::optional<Adjoint> &own = allAdjoints[column][index])
      total = total.value_or(Adjoint()) + *own;
    Interval bounds = allowFlush((*allValues)[column][node.operands[0]].bounds);
    if (node.kind == ReduceAdd || result.bounds.mayBeNan ||
        (bounds.high >= result.bounds.low && bounds.low <= result.bounds.high))
      receivers.push_back(column);
  }
  if (!total)
    return;
  if (node.kind != ReduceAdd) {
    total->isDoubtful |=
        receivers.size() > 1 &&
        (!result.bounds.isPoint() || std::abs(result.value) < FLT_MIN);
    total->value /= receivers.size();
  }
  for (int64_t column : receivers) {
    adjoints = allAdjoints[column];
    accumulate(node.operands[0], *total);
  }
}

/// The constants in a derivative's steps are rounded, which its interval does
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

void GradientReference::visit(size_t index, const Row &row, int64_t column) {
  const PlainOp &node = evaluator.body()[index];
  values = (*allValues)[column];
  adjoints = allAdjoints[column];
  if (!node.isStore() && node.kind != Load) {
    if (adjoints[index])
      propagate(node, *adjoints[index], values[index].value);
    return;
  }
  auto own = static_cast<size_t>(node.immediate);
  Cell cell = gradientCells[own];
  if (!cell)
    return;
  if (node.kind != Load) {
    if (startsElement(forward.views[own / 2], row.firstColumn + column))
      accumulate(node.operands[0], {row.loaded[column][*cell]});
    return;
  }
  // A gradient by group is judged at the group's first column.
  const View &view = backward.views[*cell / 2];
  if (view.indexing == Indexing::Group)
    column -= view.groupSize > 0 ? column % view.groupSize : column;
  if (std::optional<Adjoint> &total = gradients[column][*cell]; adjoints[index])
    total = total.value_or(Adjoint()) + *adjoints[index];
}

/// On the SFPU, SiLU's derivative has no promised value at an infinite input.
static bool takesSiluOfInfinity(const PlainBody &body,
                                std::span<const Estimate> column) {
  return llvm::any_of(body, [&](const PlainOp &node) {
    return node.kind == Call && node.callee->name == "silu" &&
           body[node.operands[0]].kind == Load &&
           std::isinf(column[node.operands[0]].value);
  });
}

void GradientReference::operator()(const Row &row, Grid<Expected> &stored) {
  steps(row, stored);
  allValues = &run(row);
  const PlainBody &body = evaluator.body();
  allAdjoints.reset(row.columns(), body.size());
  gradients.reset(row.columns(), stored.cellsPerColumn());
  for (size_t index = body.size(); index-- > 0;) {
    if (body[index].isReduction())
      row.forEachGroup(body[index].immediate, [&](int64_t start, int64_t end) {
        propagateReduction(index, start, end);
      });
    else
      for (int64_t column = 0; column < row.columns(); ++column)
        visit(index, row, column);
  }
  for (auto [expected, gradient] :
       llvm::zip_equal(stored.cells, gradients.cells))
    if (expected.bounds)
      correct(expected, gradient);
  for (int64_t column = 0; column < row.columns(); ++column)
    if (evaluator.isOnSfpu() && takesSiluOfInfinity(body, (*allValues)[column]))
      for (Expected &expected : stored[column])
        expected.kind = Expected::Kind::Unspecified;
}

Reference check::gradientReference(PlainBody body, const Signature &forward,
                                   const Signature &backward, Reference steps,
                                   TargetFamily family) {
  return GradientReference(Evaluator(std::move(body), family), forward,
                           backward, std::move(steps));
}

Saved check::findSaved(PlainBody body, const Signature &forward,
                       const Signature &backward, TargetFamily family) {
  Saved saved;
  for (const View &view : forward.views) {
    std::optional<size_t> cell = findCell(backward, view.name);
    if (view.saved && cell)
      saved.views.push_back(*cell / 2);
    else if (view.role == Role::Input && !cell)
      saved.sources.push_back(view);
  }
  if (saved.views.empty())
    return {};
  saved.values = [ahead = ForwardRun(Evaluator(std::move(body), family),
                                     forward, saved.extend(backward))](
                     const Row &row, Grid<Expected> &stored) mutable {
    const Grid<Estimate> &values = ahead.run(row);
    for (auto [index, node] : llvm::enumerate(ahead.evaluator.body())) {
      Cell cell = node.isStore() ? ahead.valueCells[node.immediate] : Cell();
      for (int64_t column = 0; cell && column < row.columns(); ++column)
        stored[column][*cell] = {values[column][index].value};
    }
  };
  return saved;
}

void check::allowForSaving(PlainBody &body, const Signature &backward,
                           const Saved &saved) {
  using llvm::APFloat;
  for (PlainOp &node : body) {
    size_t view = node.kind == Load ? size_t(node.immediate) / 2 : SIZE_MAX;
    if (!llvm::is_contained(saved.views, view))
      continue;
    const llvm::fltSemantics &type = *floatSemantics(backward.views[view].type);
    node.relativeError = std::ldexp(1, -int(APFloat::semanticsPrecision(type)));
    node.absoluteError = APFloat::getSmallest(type).convertToDouble();
  }
}
