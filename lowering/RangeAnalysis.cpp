#include "lowering/RangeAnalysis.h"

#include "ir/FunctionFacts.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

std::optional<float> lanewise::constantOf(Value value) {
  APFloat constant(0.0F);
  if (!getElementTypeOrSelf(value).isF32() ||
      !matchPattern(value, m_ConstantFloat(&constant)))
    return std::nullopt;
  return constant.convertToFloat();
}

static FloatRange rangeOfLoad(lw::LoadOp load) {
  ElementType type = load.getView().type;
  if (type == ElementType::I8)
    return FloatRange::between(INT8_MIN, INT8_MAX);
  bool isBf16 = type == ElementType::BF16;
  if (!load.getParentOp().getAssumeFinite())
    return {-infinity, infinity, isBf16 ? NaNKind::Moved : NaNKind::Any,
            isBf16};
  float largest = APFloat::getLargest(*floatSemantics(type)).convertToFloat();
  return {-largest, largest, NaNKind::Never, isBf16};
}

static FloatRange rangeOfScalar(const Scalar &scalar) {
  return FloatRange::between(std::max<double>(scalar.min, -largestFloat),
                             std::min<double>(scalar.max, largestFloat));
}

/// Arithmetic may change a NaN's payload.
static FloatRange computedWith(const FloatRange &x) {
  return x.withNaN(propagateNaN(x.nan, x.nan, /*invalid=*/false));
}

/// The larger of a and b, by an op that may pass over a NaN.
static FloatRange maximumOfNumbers(const FloatRange &a, const FloatRange &b) {
  FloatRange result = maximum(a, b);
  if (a.mayBeNaN())
    result.lo = std::min(result.lo, b.lo);
  if (b.mayBeNaN())
    result.lo = std::min(result.lo, a.lo);
  return result;
}

static FloatRange roundedToBf16(const FloatRange &x) {
  FloatRange result = x * FloatRange::between(1 - 0x1p-8, 1 + 0x1p-8);
  // A subnormal bf16 has fewer bits.
  result.lo = result.lo < 0 ? std::min(result.lo, -smallestNormal) : result.lo;
  result.hi = result.hi > 0 ? std::max(result.hi, smallestNormal) : result.hi;
  return {result.lo, result.hi, std::min(x.nan, NaNKind::Moved), true};
}

static FloatRange rangeOfReduction(lw::ReduceOp reduce, FloatRange x) {
  if (reduce.isCount())
    return FloatRange::between(1, 0x1p48);
  NaNKind nan = x.mayBeNaN() ? NaNKind::Any : NaNKind::Never;
  if (reduce.getCombiner() != Combiner::Add)
    return x.withNaN(nan);
  return {x.lo < 0 ? -infinity : 0, x.hi > 0 ? infinity : 0,
          x.lo < 0 && x.hi > 0 ? NaNKind::Any : nan};
}

FloatRange RangeAnalysis::evaluate(Operation *op) const {
  auto operand = [&](unsigned index) {
    return index < op->getNumOperands() ? rangeOf(op->getOperand(index))
                                        : FloatRange();
  };
  FloatRange a = operand(0), b = operand(1), c = operand(2);
  auto product = [&] {
    return op->getOperand(0) == op->getOperand(1) ? square(a) : a * b;
  };
  // maxnumf gives NaN only if both operands are.
  NaNKind ifBothNaN =
      a.mayBeNaN() && b.mayBeNaN() ? std::max(a.nan, b.nan) : NaNKind::Never;
  return llvm::TypeSwitch<Operation *, FloatRange>(op)
      .Case([](lw::LoadOp load) { return rangeOfLoad(load); })
      .Case([](lw::ScalarOp read) { return rangeOfScalar(read.getScalar()); })
      .Case(
          [](arith::SIToFPOp) { return FloatRange::between(-0x1p31, 0x1p31); })
      .Case([&](lw::RoundOp) { return roundedToBf16(a); })
      .Case([&](lw::ReduceOp reduce) { return rangeOfReduction(reduce, a); })
      .Case([&](lw::TolerateOp) { return a; })
      .Case([&](lw::SlopeOp slope) {
        bool rises = slope.getCurve() <= lw::Curve::Tanh;
        return FloatRange{rises ? 0 : -0.25F, 1.25, computedWith(a).nan};
      })
      .Case([&](arith::NegFOp) { return -a; })
      .Case([&](arith::AddFOp) { return a + b; })
      .Case([&](arith::SubFOp difference) {
        FloatRange range = a + -b;
        if (auto top = difference.getRhs().getDefiningOp<lw::ReduceOp>();
            top && top.getCombiner() == Combiner::Max &&
            top.getOperand() == difference.getLhs())
          range.hi = std::min(range.hi, 0.0F);
        return range;
      })
      .Case([&](arith::MulFOp) { return product(); })
      .Case([&](math::FmaOp) { return product() + c; })
      .Case([&](arith::DivFOp) { return approximately(a / b); })
      .Case([&](math::AbsFOp) { return magnitude(a); })
      .Case([&](math::CopySignOp) { return join(a, -a); })
      .Case([&](arith::SelectOp) { return join(b, c); })
      .Case([&](arith::MaximumFOp) { return maximum(a, b); })
      .Case([&](arith::MinimumFOp) { return minimum(a, b); })
      .Case([&](lw::OrderedMaxOp) { return maximumOfNumbers(a, b); })
      .Case([&](lw::OrderedMinOp) { return -maximumOfNumbers(-a, -b); })
      .Case([&](arith::MaxNumFOp) {
        return maximumOfNumbers(a, b).withNaN(ifBothNaN);
      })
      .Case([&](arith::MinNumFOp) {
        return -maximumOfNumbers(-a, -b).withNaN(ifBothNaN);
      })
      .Default([&](Operation *) {
        const lw::FunctionFacts *facts = lw::findFacts(op);
        return facts ? facts->range({computedWith(a), computedWith(b)})
                     : FloatRange();
      });
}

RangeAnalysis::RangeAnalysis(lw::KernelOp kernel) {
  Premises premises = findPremises(kernel);
  for (Operation &op : *kernel.getBody()) {
    suppose(premises.lookup(&op));
    visit(&op);
  }
  suppose({});
}

RangeAnalysis::RangeAnalysis(lw::KernelOp kernel, Premise given)
    : premise(given) {
  for (Operation &op : *kernel.getBody())
    visit(&op);
}

void RangeAnalysis::visit(Operation *op) {
  if (op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  std::optional<float> constant = constantOf(op->getResult(0));
  assume(op->getResult(0), constant ? FloatRange::of(*constant) : evaluate(op));
}
