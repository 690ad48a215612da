#include "targets/tensix/select/SfpuBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace lanewise::tensix {

Value SfpuBuilder::word(uint32_t bits) {
  return make<arith::ConstantOp>(getI32IntegerAttr(int32_t(bits)));
}

Value SfpuBuilder::splatFloat(float number) {
  return splat(make<arith::ConstantOp>(getF32FloatAttr(number)));
}

/// The scalar that `lanes` repeats, if it is one of `type`.
static Value scalarOf(Value lanes, Type type) {
  auto splat = lanes.getDefiningOp<sfpu::SplatOp>();
  return splat && splat.getScalar().getType() == type ? splat.getScalar()
                                                      : Value();
}

Value SfpuBuilder::negate(Value x) {
  if (auto negation = x.getDefiningOp<sfpu::NegOp>())
    return negation.getOperand();
  if (Value scalar = scalarOf(x, getF32Type()))
    return splat(createOrFold<arith::NegFOp>(scalar));
  return make<sfpu::NegOp>(x);
}

/// Removes a negation from `x`, and tells whether there was one.
static bool stripNegation(Value &x) {
  auto negation = x.getDefiningOp<sfpu::NegOp>();
  if (negation)
    x = negation.getOperand();
  return negation != nullptr;
}

Value SfpuBuilder::multiplyAdd(Value a, Value b, Value c) {
  Value plainA = a, plainB = b;
  bool negatesProduct = stripNegation(plainA) != stripNegation(plainB);
  if (chip == Chip::Blackhole) {
    bool negatesAddend = stripNegation(c);
    return make<sfpu::MadOp>(plainA, plainB, c, negatesProduct, negatesAddend);
  }
  // On Wormhole only a scalar takes a sign for free.
  if (!negatesProduct)
    return make<sfpu::MadOp>(plainA, plainB, c);
  if (scalarOf(plainA, getF32Type()))
    return make<sfpu::MadOp>(negate(plainA), plainB, c);
  if (scalarOf(plainB, getF32Type()))
    return make<sfpu::MadOp>(plainA, negate(plainB), c);
  return make<sfpu::MadOp>(a, b, c);
}

/// SFPIADD overwrites what it subtracts, but either term of a sum.
Value SfpuBuilder::subtract(Value a, Value b) {
  if (Value scalar = scalarOf(b, getI32Type()))
    return add(a, splat(createOrFold<arith::SubIOp>(word(0), scalar)));
  return make<sfpu::ISubOp>(a, b);
}

Value SfpuBuilder::shift(Value x, int amount, bool arithmetic) {
  return make<sfpu::ShiftOp>(x, amount, arithmetic);
}

Value SfpuBuilder::laneRow() { return shift(make<sfpu::LaneOp>(), -4); }

/// Two shifts cut out bits 1 to 3, and need no register for a mask.
Value SfpuBuilder::laneInRow() {
  return shift(shift(make<sfpu::LaneOp>(), 28), -29);
}

Condition SfpuBuilder::test(sfpu::Predicate predicate, Value x) {
  return {{make<sfpu::TestOp>(predicate, x)}};
}

Condition SfpuBuilder::invert(Condition p) {
  if (p.tests.size() > 1)
    return {std::move(p.tests), !p.inverted};
  auto only = p.tests.front().getDefiningOp<sfpu::TestOp>();
  return test(sfpu::invert(only.getPredicate()), only.getOperand());
}

Condition SfpuBuilder::asOneTest(const Condition &p) {
  return p.tests.size() == 1 ? p : test(sfpu::Predicate::NonZero, toFloat(p));
}

Condition SfpuBuilder::both(Condition p, Condition q) {
  p = asOneTest(p);
  q = asOneTest(q);
  return {{p.tests.front(), q.tests.front()}};
}

Condition SfpuBuilder::either(const Condition &p, const Condition &q) {
  return invert(both(invert(p), invert(q)));
}

Condition SfpuBuilder::differ(const Condition &p, const Condition &q) {
  return test(sfpu::Predicate::NonZero,
              make<sfpu::XorOp>(toFloat(p), toFloat(q)));
}

Value SfpuBuilder::select(const Condition &p, Value ifTrue, Value ifFalse) {
  if (p.inverted)
    std::swap(ifTrue, ifFalse);
  return make<sfpu::SelectOp>(ifTrue, ifFalse, ValueRange(p.tests));
}

Value SfpuBuilder::toFloat(const Condition &p) {
  return select(p, splatFloat(1), splatFloat(0));
}

Condition SfpuBuilder::isFromLane(int first) {
  return test(sfpu::Predicate::NonNegative,
              subtract(laneInRow(), splatWord(first)));
}

Value SfpuBuilder::rotate(Value x, int times) {
  for (int turn = 0; turn < times; ++turn)
    x = make<sfpu::RotateOp>(x);
  return x;
}

} // namespace lanewise::tensix
