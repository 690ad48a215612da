#include "lowering/recipes/RecipeBuilder.h"

#include "lowering/Fold.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::recipes {

void RecipeBuilder::visit(Operation *op) {
  ranges.visit(op);
  uniformity.visit(op);
}

Value RecipeBuilder::fold(Operation *op) {
  visit(op);
  Value folded = foldExactly(builder, op, ranges);
  if (!folded)
    return op->getResult(0);
  if (auto constant = folded.getDefiningOp<arith::ConstantOp>())
    visit(constant);
  return folded;
}

/// `element`, or a vector of it in the shape of `type`.
static Type inShapeOf(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

Value RecipeBuilder::constant(TypedAttr scalar) {
  auto vector = dyn_cast<VectorType>(inShapeOf(floatType, scalar.getType()));
  return create<arith::ConstantOp>(
      vector ? TypedAttr(DenseElementsAttr::get(vector, scalar)) : scalar);
}

Value RecipeBuilder::castTo(Value operand, Type element) {
  if (getElementTypeOrSelf(operand) == element)
    return operand;
  return create<arith::BitcastOp>(inShapeOf(floatType, element), operand);
}

Value RecipeBuilder::value(Float operand) {
  if (auto *known = std::get_if<float>(&operand))
    return constant(builder.getF32FloatAttr(*known));
  return castTo(std::get<Value>(operand), builder.getF32Type());
}

Value RecipeBuilder::bits(Bits operand) {
  if (auto *known = std::get_if<uint32_t>(&operand))
    return constant(builder.getI32IntegerAttr(static_cast<int32_t>(*known)));
  return castTo(std::get<Value>(operand), builder.getI32Type());
}

Value RecipeBuilder::boolean(bool truth) {
  return constant(builder.getIntegerAttr(builder.getI1Type(), truth));
}

/// Looks through a negation, so that f(x) and f(-x) share what follows.
Value RecipeBuilder::abs(Value a) {
  auto negation = a.getDefiningOp<arith::NegFOp>();
  return apply<math::AbsFOp>(negation ? negation.getOperand() : a);
}

Value RecipeBuilder::horner(Value x, ArrayRef<float> coefficients,
                            double scale) {
  Value sum = value(float(coefficients.back() * scale));
  for (float coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, float(coefficient * scale));
  return sum;
}

Value RecipeBuilder::atLeast(Value x, float bound) {
  if (rangeOf(x).lo >= bound)
    return x;
  return onSfpu() ? apply<lw::OrderedMaxOp>(x, bound)
                  : apply<arith::MaxNumFOp>(x, bound);
}

Value RecipeBuilder::atMost(Value x, float bound) {
  if (rangeOf(x).hi <= bound)
    return x;
  return onSfpu() ? apply<lw::OrderedMinOp>(x, bound)
                  : apply<arith::MinNumFOp>(x, bound);
}

Value RecipeBuilder::hasSignBit(Value x) {
  return create<arith::CmpIOp>(arith::CmpIPredicate::slt, bits(x), bits(0U));
}

Value RecipeBuilder::isZero(Value integer) {
  return create<arith::CmpIOp>(arith::CmpIPredicate::eq, bits(integer),
                               bits(0U));
}

Value RecipeBuilder::invert(Value condition) {
  if (auto compare = condition.getDefiningOp<arith::CmpIOp>())
    return create<arith::CmpIOp>(arith::invertPredicate(compare.getPredicate()),
                                 compare.getLhs(), compare.getRhs());
  return create<arith::XOrIOp>(condition, boolean(true));
}

//===----------------------------------------------------------------------===//
// Comparisons. The SFPU can only test a register's sign, or whether it is zero.
//===----------------------------------------------------------------------===//

Value RecipeBuilder::tryToCompare(arith::CmpFPredicate predicate, Value a,
                                  Value b) {
  Value comparison = create<arith::CmpFOp>(predicate, a, b);
  return !onSfpu() || isUniform(comparison) ? comparison : Value();
}

/// a - b if that has the true difference's sign and is +0 just for equal
/// operands, else null. One operand must rule out inf - inf and underflow.
Value RecipeBuilder::trustedDifference(Value a, Value b) {
  FloatRange left = magnitude(rangeOf(a)), right = magnitude(rangeOf(b));
  if (right.hi == 0)
    return add(a, 0.0F);
  if (left.hi == 0)
    return sub(0.0F, b);
  auto isSafe = [](FloatRange size) {
    return size.lo >= 0x1p-100 && !size.mayBeInfinite();
  };
  return isSafe(left) || isSafe(right) ? sub(a, b) : Value();
}

Value RecipeBuilder::less(Float lhs, Float rhs) {
  Value a = value(lhs), b = value(rhs);
  if (Value comparison = tryToCompare(arith::CmpFPredicate::OLT, a, b))
    return comparison;
  if (Value difference = trustedDifference(a, b))
    return hasSignBit(difference);
  // Adding +0 turns -0 into +0, after which the order of the bits is right.
  a = add(a, 0.0F), b = add(b, 0.0F);
  return invert(
      isZero(onBits<arith::XOrIOp>(apply<lw::OrderedMinOp>(a, b), b)));
}

Value RecipeBuilder::equal(Value a, Value b) {
  if (Value comparison = tryToCompare(arith::CmpFPredicate::OEQ, a, b))
    return comparison;
  if (Value difference = trustedDifference(a, b))
    return isZero(difference);
  return isZero(onBits<arith::XOrIOp>(add(a, 0.0F), add(b, 0.0F)));
}

Value RecipeBuilder::isNegativeNumber(Value x) {
  return hasSignBit(onBits<arith::SubIOp>(x, apply<lw::NumberAbsOp>(x)));
}

Value RecipeBuilder::isBeyond(Value x, float bound, bool below) {
  Value distance = below ? add(x, 0 - bound) : fma(x, -1.0F, bound + 0);
  // Blackhole's arithmetic gives no negative NaN.
  return onWormhole() && rangeOf(x).mayBeNaN() ? isNegativeNumber(distance)
                                               : hasSignBit(distance);
}

Value RecipeBuilder::isNaN(Value x) {
  if (rangeOf(x).mayBeNaN())
    x = nanTwins.lookup_or(x, x);
  if (Value comparison = tryToCompare(arith::CmpFPredicate::UNO, x, x))
    return comparison;
  constexpr uint32_t bitsOfInfinity = 0x7f800000;
  return hasSignBit(onBits<arith::SubIOp>(bitsOfInfinity, abs(x)));
}

} // namespace lanewise::recipes
