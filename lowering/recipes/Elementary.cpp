// Exact recipes for the `arith` ops that the SFPU has no instruction for.

#include "lowering/recipes/Recipe.h"

#include "lowering/Comparison.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace lanewise::recipes {

static constexpr uint32_t signBit = 0x80000000;

/// The comparison's result for operands that are not NaN.
static Value compareNumbers(RecipeBuilder &e, arith::CmpFOp op) {
  unsigned outcomes = Comparison::outcomesOf(op.getPredicate());
  bool ifLess = outcomes & Comparison::Less,
       ifEqual = outcomes & Comparison::Equal,
       ifGreater = outcomes & Comparison::Greater;
  if (ifLess == ifEqual && ifEqual == ifGreater)
    return e.boolean(ifEqual);
  // One of the three cases differs from the other two, and is tested for.
  auto test = [&](Value condition, bool holds) {
    return holds ? condition : e.invert(condition);
  };
  Value a = op.getLhs(), b = op.getRhs();
  if (ifLess == ifGreater)
    return test(e.equal(a, b), ifEqual);
  return ifEqual == ifGreater ? test(e.less(a, b), ifLess)
                              : test(e.less(b, a), ifGreater);
}

/// One test for a comparison with a constant, NaN included, or else null.
static Value compareWithBound(RecipeBuilder &e, Comparison test) {
  if (test.holdsIf(Comparison::Unordered)) {
    Value opposite = compareWithBound(e, test.inverted());
    return opposite ? e.invert(opposite) : Value();
  }
  float size = std::abs(test.bound);
  if (test.outcomes == Comparison::Equal && size >= smallestNormal)
    return e.isZero(e.onBits<arith::XOrIOp>(test.x, e.value(test.bound)));
  if (test.outcomes == Comparison::Equal)
    return e.equal(test.x, e.value(test.bound));
  bool below = test.holdsIf(Comparison::Less);
  if (below == test.holdsIf(Comparison::Greater) ||
      !e.rangeOf(test.x).mayBeNaN() ||
      (size != 0 && (size < 0x1p-100 || size > 0x1p100)))
    return {};
  // Where x is a bf16, the next one serves, and fits an immediate.
  uint32_t bits = std::bit_cast<uint32_t>(test.bound);
  uint32_t step =
      e.rangeOf(test.x).fitsBf16 && (bits & 0xffff) == 0 ? 0x10000 : 1;
  float next =
      size == 0 ? (below ? smallestNormal : -smallestNormal)
                : std::bit_cast<float>(below == (test.bound > 0) ? bits + step
                                                                 : bits - step);
  return e.isBeyond(test.x, test.holdsIf(Comparison::Equal) ? next : test.bound,
                    below);
}

static Value compareFloats(RecipeBuilder &e, arith::CmpFOp op) {
  if (std::optional<Comparison> test = Comparison::match(op))
    if (Value result = compareWithBound(e, *test))
      return result;
  Value a = op.getLhs(), b = op.getRhs();
  Value result = compareNumbers(e, op);
  bool ifUnordered =
      Comparison::outcomesOf(op.getPredicate()) & Comparison::Unordered;
  auto allowFor = [&](Value x) {
    result = ifUnordered ? e.either(result, e.isNaN(x))
                         : e.both(result, e.invert(e.isNaN(x)));
  };
  allowFor(a);
  if (b != a)
    allowFor(b);
  return result;
}

/// Blackhole's arithmetic gives only the positive NaN, which is last in order.
static Value extremumOnBlackhole(RecipeBuilder &e, Operation *op) {
  bool isMinimum = isa<arith::MinimumFOp>(op);
  auto ordered = [&](Value x) {
    bool isComputed =
        !e.isUniform(x) &&
        isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(
            x.getDefiningOp());
    if (!e.rangeOf(x).mayBeNaN() && (!isMinimum || e.isUniform(x)))
      return isMinimum ? e.neg(x) : x;
    return isComputed && !isMinimum ? x : e.normalised(x, isMinimum ? -1 : 1);
  };
  Value a = ordered(op->getOperand(0)), b = ordered(op->getOperand(1));
  Value y = e.apply<lw::OrderedMaxOp>(a, b);
  return isMinimum ? e.neg(y) : y;
}

static Value extremum(RecipeBuilder &e, Operation *op) {
  if (!e.onWormhole() && isa<arith::MinimumFOp, arith::MaximumFOp>(op) &&
      e.rangeOf(op->getResult(0)).mayBeNaN())
    return extremumOnBlackhole(e, op);
  Value a = op->getOperand(0), b = op->getOperand(1);
  Value y = isa<arith::MinimumFOp, arith::MinNumFOp>(op)
                ? e.apply<lw::OrderedMinOp>(a, b)
                : e.apply<lw::OrderedMaxOp>(a, b);
  if (!isa<arith::MinimumFOp, arith::MaximumFOp>(op))
    return e.select(e.isNaN(a), b, e.select(e.isNaN(b), a, y));
  y = e.keepNaN(a, e.keepNaN(b, y));
  if (e.rangeOf(a).mayBeNaN() != e.rangeOf(b).mayBeNaN())
    e.shareNaNs(y, e.rangeOf(a).mayBeNaN() ? a : b);
  return y;
}

static bool isNonNegative(Value integer) {
  APInt constant;
  return integer.getDefiningOp<lw::RandomOp>() ||
         (matchPattern(integer, m_ConstantInt(&constant)) &&
          constant.isNonNegative());
}

/// The sign of a - b, corrected where that can overflow.
static Value lessSigned(RecipeBuilder &e, Value a, Value b) {
  if (matchPattern(b, m_Zero()))
    return e.hasSignBit(a);
  // Clamping a uniform operand costs the lanes nothing.
  if (isNonNegative(a) && e.isUniform(b))
    return e.hasSignBit(
        e.onBits<arith::SubIOp>(a, e.selectBits(e.hasSignBit(b), 0U, b)));
  if (isNonNegative(b) && e.isUniform(a))
    return e.hasSignBit(
        e.onBits<arith::SubIOp>(e.selectBits(e.hasSignBit(a), ~0U, a), b));
  Value difference = e.onBits<arith::SubIOp>(a, b);
  Value overflow = e.onBits<arith::AndIOp>(
      e.onBits<arith::XOrIOp>(a, b), e.onBits<arith::XOrIOp>(difference, a));
  return e.hasSignBit(e.onBits<arith::XOrIOp>(difference, overflow));
}

static Value compareIntegers(RecipeBuilder &e, arith::CmpIOp op) {
  using enum arith::CmpIPredicate;
  auto isOneOf = [&](std::initializer_list<arith::CmpIPredicate> predicates) {
    return llvm::is_contained(predicates, op.getPredicate());
  };
  Value a = op.getLhs(), b = op.getRhs();
  if (isOneOf({ult, ule, ugt, uge})) {
    a = e.onBits<arith::XOrIOp>(a, signBit);
    b = e.onBits<arith::XOrIOp>(b, signBit);
  }
  if (isOneOf({sgt, sle, ugt, ule}))
    std::swap(a, b);
  Value result = isOneOf({eq, ne}) ? e.isZero(e.onBits<arith::XOrIOp>(a, b))
                                   : lessSigned(e, a, b);
  return isOneOf({ne, sge, sle, uge, ule}) ? e.invert(result) : result;
}

static Value shiftRightSigned(RecipeBuilder &e, Value x, Value amount) {
  Value biased = e.onBits<arith::XOrIOp>(x, signBit);
  return e.onBits<arith::SubIOp>(e.onBits<arith::ShRUIOp>(biased, amount),
                                 e.onBits<arith::ShRUIOp>(signBit, amount));
}

/// A float of this size holds a small signed integer in its low bits.
static constexpr float shifter = 0x1.8p23;
static constexpr uint32_t bitsOfShifter = 0x4b400000;

/// Converts each half exactly, so that only their sum is rounded.
static Value toFloat(RecipeBuilder &e, Value x) {
  auto convert = [&](Value half, float bias) {
    return e.sub(e.onBits<arith::OrIOp>(half, bitsOfShifter), shifter + bias);
  };
  Value high =
      e.onBits<arith::ShRUIOp>(e.onBits<arith::XOrIOp>(x, signBit), 16U);
  Value low = e.onBits<arith::AndIOp>(x, 0xffffU);
  return e.fma(convert(high, 0x1p15), 0x1p16F, convert(low, 0));
}

/// |x| = 2^16 * high + low, with high rounded to nearest and low rounded down.
static Value toInteger(RecipeBuilder &e, Value x) {
  Value size = e.abs(x);
  Value high = e.fma(size, 0x1p-16F, shifter);
  Value rest = e.fma(e.sub(high, shifter), -0x1p16F, size);
  Value nearest = e.add(rest, shifter);
  Value wentUp =
      e.onBits<arith::ShRUIOp>(e.sub(rest, e.sub(nearest, shifter)), 31U);
  Value low = e.onBits<arith::SubIOp>(
      e.onBits<arith::SubIOp>(nearest, bitsOfShifter), wentUp);
  Value n = e.onBits<arith::AddIOp>(e.onBits<arith::ShLIOp>(high, 16U), low);
  return e.selectBits(e.hasSignBit(x), e.onBits<arith::SubIOp>(0U, n), n);
}

static Value expandForSfpu(RecipeBuilder &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::CmpFOp compare) { return compareFloats(e, compare); })
      .Case([&](arith::CmpIOp compare) { return compareIntegers(e, compare); })
      .Case<arith::MinimumFOp, arith::MaximumFOp, arith::MinNumFOp,
            arith::MaxNumFOp>([&](auto) { return extremum(e, op); })
      .Case([&](arith::SIToFPOp cast) { return toFloat(e, cast.getIn()); })
      .Case([&](arith::FPToSIOp cast) { return toInteger(e, cast.getIn()); })
      .Case([&](arith::ShRSIOp shift) {
        return e.machine() == MachineKind::Wormhole
                   ? shiftRightSigned(e, shift.getLhs(), shift.getRhs())
                   : Value();
      })
      .Case([&](arith::SelectOp select) {
        Value condition = select.getCondition();
        return select.getType().isInteger(1)
                   ? e.either(
                         e.both(condition, select.getTrueValue()),
                         e.both(e.invert(condition), select.getFalseValue()))
                   : Value();
      })
      .Default([](Operation *) { return Value(); });
}

/// Most GPUs need three instructions for a minimum that keeps NaN.
static Value expandForGpu(RecipeBuilder &e, Operation *op) {
  if (!isa<arith::MinimumFOp, arith::MaximumFOp>(op) ||
      e.rangeOf(op->getResult(0)).mayBeNaN())
    return {};
  Value a = op->getOperand(0), b = op->getOperand(1);
  return isa<arith::MinimumFOp>(op) ? e.apply<arith::MinNumFOp>(a, b)
                                    : e.apply<arith::MaxNumFOp>(a, b);
}

Value expandElementary(RecipeBuilder &e, Operation *op) {
  if (e.onSfpu())
    return expandForSfpu(e, op);
  return e.machine() == MachineKind::Gpu ? expandForGpu(e, op) : Value();
}

} // namespace lanewise::recipes
