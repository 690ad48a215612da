#include "lowering/sfpu/Reshape.h"

#include "ir/NaNFlow.h"
#include "lanewise/ir/Passes.h"
#include "lowering/Comparison.h"
#include "lowering/Uniformity.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;
using lw::Symbolic;

/// Each value that is looked at on one side of zero costs a walk of the body.
static constexpr size_t maxSubjects = 4;

bool lanewise::vanishes(const RangeAnalysis &ranges, Value value) {
  FloatRange range = ranges.rangeOf(value);
  return range.lo == 0 && range.hi == 0 && !range.mayBeNaN();
}

/// Whether `value` may be uniform. Arithmetic on such values must stay exact.
static bool mayBeUniform(Value value, int depth = 4) {
  Operation *op = value.getDefiningOp();
  return (isa<lw::ScalarOp>(op) || isElementary(op)) &&
         (depth == 0 || llvm::all_of(op->getOperands(), [&](Value operand) {
            return mayBeUniform(operand, depth - 1);
          }));
}

static Value foldDivision(Operation *op) {
  std::optional<float> divisor = constantOf(op->getOperands().back());
  if (!divisor || !std::isnormal(*divisor) || !std::isnormal(1 / *divisor))
    return {};
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Symbolic x = {&builder, op->getOperand(0)};
  if (isa<lw::RcpOp>(op))
    return x.constant(1 / *divisor).value;
  return mayBeUniform(x.value) ? Value() : (x * x.constant(1 / *divisor)).value;
}

Value lanewise::foldForSfpu(Operation *op, const RangeAnalysis &ranges) {
  if (isa<arith::DivFOp, lw::RcpOp>(op))
    return foldDivision(op);
  if (!isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return {};
  for (unsigned index : {0, 1}) {
    Value x = op->getOperand(index);
    FloatRange range = ranges.rangeOf(x);
    if (constantOf(op->getOperand(1 - index)) == 0 && !mayBeUniform(x) &&
        (isa<arith::MaximumFOp>(op) ? range.lo >= 0 : range.hi <= 0))
      return x;
  }
  return {};
}

static void splitSumsBySignOf(lw::KernelOp kernel, Value x) {
  RangeAnalysis below(kernel, {x, {-infinity, 0, NaNKind::Never}});
  RangeAnalysis above(kernel, {x, {0, infinity, NaNKind::Never}});
  for (Operation &op : *kernel.getBody()) {
    if (!isa<arith::AddFOp, arith::SubFOp>(op))
      continue;
    unsigned upper = vanishes(below, op.getOperand(1));
    if (!vanishes(below, op.getOperand(upper)) ||
        !vanishes(above, op.getOperand(1 - upper)) ||
        !lw::inheritsNaN(op.getOperand(upper), x))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    auto term = [&](unsigned index) {
      Symbolic value = {&builder, op.getOperand(index)};
      return index == 1 && isa<arith::SubFOp>(op) ? -1 * value : value;
    };
    Symbolic isBelow = lw::compare({&builder, x}, arith::CmpFPredicate::OLT, 0);
    op.getResult(0).replaceAllUsesWith(
        lw::call<arith::SelectOp>(isBelow, term(1 - upper), term(upper)).value);
  }
}

void lanewise::splitSumsBySign(lw::KernelOp kernel) {
  llvm::SetVector<Value> subjects;
  for (Operation &op : *kernel.getBody())
    if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
      for (unsigned index : {0, 1})
        if (constantOf(op.getOperand(index)) == 0 &&
            subjects.size() < maxSubjects)
          subjects.insert(op.getOperand(1 - index));
  for (Value x : subjects)
    splitSumsBySignOf(kernel, x);
  lw::canonicalizeOrder(kernel);
}

DenseSet<Value> lanewise::findStoredFactors(lw::KernelOp kernel) {
  DenseSet<Value> factors;
  auto isStoredFactor = [&](Operation *user) {
    if (auto store = dyn_cast<lw::StoreOp>(user))
      return isRoundedToBf16(store);
    return isa<arith::MulFOp, arith::NegFOp, arith::SelectOp>(user) &&
           factors.contains(user->getResult(0));
  };
  for (Operation &op : llvm::reverse(*kernel.getBody()))
    if (llvm::all_of(op.getUsers(), isStoredFactor) &&
        llvm::all_of(op.getResultTypes(), std::mem_fn(&Type::isF32)))
      factors.insert(op.result_begin(), op.result_end());
  return factors;
}

/// value * factor with no more products than `value` has, or else nothing.
static std::optional<Symbolic> absorb(Symbolic value, float factor,
                                      int depth = 4) {
  auto with = [&](Value other) { return Symbolic{value.builder, other}; };
  if (std::optional<float> constant = constantOf(value.value))
    return value.constant(*constant * factor);
  Operation *op = value.value.getDefiningOp();
  if (!op->hasOneUse() || depth == 0)
    return std::nullopt;
  if (isa<arith::NegFOp>(op))
    return with(op->getOperand(0)) * value.constant(-factor);
  if (std::optional<float> inner =
          isa<arith::MulFOp>(op) ? constantOf(op->getOperand(1)) : std::nullopt;
      inner && std::isnormal(*inner * factor))
    return with(op->getOperand(0)) * value.constant(*inner * factor);
  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select)
    return std::nullopt;
  Symbolic first = with(select.getTrueValue());
  Symbolic second = with(select.getFalseValue());
  std::optional<Symbolic> a = absorb(first, factor, depth - 1);
  std::optional<Symbolic> b = absorb(second, factor, depth - 1);
  if (!a && !b)
    return std::nullopt;
  return lw::call<arith::SelectOp>(with(select.getCondition()),
                                   a ? *a : first * value.constant(factor),
                                   b ? *b : second * value.constant(factor));
}

/// Lists the products with a constant that could wait until `value` is stored.
/// That magnifies an underflow, so with `reach`, the most that `value` is yet
/// multiplied by, it must stay below 2^-116.
static void findLateScalings(Value value, double reach,
                             const RangeAnalysis &ranges,
                             SmallVectorImpl<arith::MulFOp> &scalings) {
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (!product || !product->hasOneUse() || mayBeUniform(product))
    return;
  for (unsigned index : {0, 1}) {
    Value other = product.getOperand(1 - index);
    double size = magnitude(ranges.rangeOf(other)).hi;
    if (reach * size > 0x1p10)
      continue;
    if (index == 0 && constantOf(other) && size >= 1)
      scalings.push_back(product);
    findLateScalings(product.getOperand(index), reach * std::max(size, 1.0),
                     ranges, scalings);
  }
}

/// 4 * f(a) * 25 * g(b) -> f(a) * g(b) * 100
static void gatherScalings(lw::StoreOp store, const RangeAnalysis &ranges) {
  SmallVector<arith::MulFOp> scalings;
  findLateScalings(store.getValue(), 1, ranges, scalings);
  if (scalings.size() < 2)
    return;
  double total = 1;
  for (arith::MulFOp product : scalings) {
    total *= *constantOf(product.getRhs());
    product.replaceAllUsesWith(product.getLhs());
  }
  ImplicitLocOpBuilder builder(store.getLoc(), store);
  Symbolic rest = {&builder, store.getValue()};
  store.getValueMutable().assign((rest * rest.constant(total)).value);
}

void lanewise::mergeScalings(lw::KernelOp kernel) {
  DenseSet<Value> factors = findStoredFactors(kernel);
  for (arith::MulFOp product : kernel.getOps<arith::MulFOp>()) {
    std::optional<float> factor = constantOf(product.getRhs());
    if (!factor || !std::isnormal(*factor) || !factors.contains(product))
      continue;
    ImplicitLocOpBuilder builder(product.getLoc(), product);
    if (std::optional<Symbolic> merged =
            absorb({&builder, product.getLhs()}, *factor))
      product.replaceAllUsesWith(merged->value);
  }
  lw::canonicalizeOrder(kernel);
  RangeAnalysis ranges(kernel);
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
    if (isRoundedToBf16(store))
      gatherScalings(store, ranges);
  lw::canonicalizeOrder(kernel);
}

void lanewise::sendNaNsToPlainArms(lw::KernelOp kernel) {
  for (arith::SelectOp select : kernel.getOps<arith::SelectOp>()) {
    std::optional<Comparison> test = Comparison::match(select.getCondition());
    if (!test || test->onlyTestsNaN() || !select.getCondition().hasOneUse())
      continue;
    auto isPlain = [&](Value arm) {
      auto product = arm.getDefiningOp<arith::MulFOp>();
      return (product ? product.getLhs() : arm) == test->x;
    };
    bool takesFirst = test->holdsIf(Comparison::Unordered);
    Value taken = select.getOperand(takesFirst ? 1 : 2);
    if (isPlain(taken) || !isPlain(select.getOperand(takesFirst ? 2 : 1)) ||
        !lw::inheritsNaN(taken, test->x))
      continue;
    test->outcomes ^= Comparison::Unordered;
    OpBuilder builder(select);
    select.getConditionMutable().assign(test->build(builder, select.getLoc()));
  }
  lw::canonicalizeOrder(kernel);
}

DenseSet<Operation *> lanewise::findSignTests(lw::KernelOp kernel) {
  DenseSet<Operation *> tests;
  size_t walks = 0;
  for (arith::SelectOp select : kernel.getOps<arith::SelectOp>()) {
    std::optional<Comparison> test = Comparison::match(select.getCondition());
    if (!test || test->bound != 0 || !select.getCondition().hasOneUse() ||
        test->holdsIf(Comparison::Less) == test->holdsIf(Comparison::Greater) ||
        test->holdsIf(Comparison::Less) ==
            test->holdsIf(Comparison::Unordered) ||
        ++walks > maxSubjects)
      continue;
    RangeAnalysis atZero(kernel, {test->x, FloatRange::of(0)});
    if (vanishes(atZero, select))
      tests.insert(select.getCondition().getDefiningOp());
  }
  return tests;
}
