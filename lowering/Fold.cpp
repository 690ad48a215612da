#include "lowering/Fold.h"

#include "ir/layout/IndexMap.h"
#include "lowering/Uniformity.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

/// Upstream folds the elementary ops with APFloat and APInt.
static TypedAttr foldConstants(Operation *op) {
  SmallVector<Attribute, 3> constants;
  for (Value operand : op->getOperands())
    if (!matchPattern(operand, m_Constant(&constants.emplace_back())))
      return {};
  SmallVector<OpFoldResult, 1> results;
  if (constants.empty() || !isElementary(op) ||
      failed(op->fold(constants, results)) || results.empty())
    return {};
  auto attribute = dyn_cast<Attribute>(results.front());
  return dyn_cast_if_present<TypedAttr>(attribute);
}

/// The comparison's result, if it is the same for all that the operands can be.
static TypedAttr decideComparison(arith::CmpFOp op,
                                  const RangeAnalysis &ranges) {
  FloatRange a = ranges.rangeOf(op.getLhs()), b = ranges.rangeOf(op.getRhs());
  bool mayDiffer = op.getLhs() != op.getRhs();
  // Each case's number is to 0 as the left operand is to the right.
  const std::pair<bool, float> cases[] = {
      {mayDiffer && a.lo < b.hi, -1},
      {a.lo <= b.hi && b.lo <= a.hi, 0},
      {mayDiffer && a.hi > b.lo, 1},
      {a.mayBeNaN() || b.mayBeNaN(), quietNaN}};
  bool mayHold = false, mayFail = false;
  for (auto [isPossible, sample] : cases) {
    bool holds = arith::applyCmpPredicate(op.getPredicate(), APFloat(sample),
                                          APFloat(0.0F));
    (holds ? mayHold : mayFail) |= isPossible;
  }
  if (mayHold == mayFail || !op.getType().isInteger())
    return {};
  return IntegerAttr::get(op.getType(), mayHold);
}

/// Ranges say nothing of the sign of zero, so they must not meet there.
static bool isAtMost(const FloatRange &a, const FloatRange &b) {
  return a.hi < b.lo || (a.hi == b.lo && a.hi != 0);
}

/// The operand that a minimum or maximum always gives.
static Value decideExtremum(Operation *op, const RangeAnalysis &ranges) {
  bool isMaximum = isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
  bool keepsNaN = isa<arith::MaximumFOp, arith::MinimumFOp>(op);
  for (unsigned index : {0, 1}) {
    FloatRange winner = ranges.rangeOf(op->getOperand(index));
    FloatRange loser = ranges.rangeOf(op->getOperand(1 - index));
    if ((isMaximum ? isAtMost(loser, winner) : isAtMost(winner, loser)) &&
        !(keepsNaN ? loser : winner).mayBeNaN())
      return op->getOperand(index);
  }
  return {};
}

static bool isExactly(Value value, float expected) {
  std::optional<float> constant = constantOf(value);
  return constant && APFloat(*constant).bitwiseIsEqual(APFloat(expected));
}

static Value withoutIdentity(Operation *op, float identity, bool commutes) {
  if (isExactly(op->getOperand(1), identity))
    return op->getOperand(0);
  return commutes && isExactly(op->getOperand(0), identity) ? op->getOperand(1)
                                                            : Value();
}

/// x & 0 and x | ~0 are the constant; x & ~0 and x | 0 are x.
static Value foldLogic(Operation *op) {
  for (unsigned index : {0, 1}) {
    APInt bits;
    if (matchPattern(op->getOperand(index), m_ConstantInt(&bits)) &&
        (bits.isZero() || bits.isAllOnes()))
      return op->getOperand(
          bits.isZero() == isa<arith::AndIOp>(op) ? index : 1 - index);
  }
  return {};
}

static Value foldSelect(arith::SelectOp op) {
  Attribute first, second;
  if (matchPattern(op.getCondition(), m_Zero()))
    return op.getFalseValue();
  if (matchPattern(op.getCondition(), m_One()) ||
      op.getTrueValue() == op.getFalseValue() ||
      (matchPattern(op.getTrueValue(), m_Constant(&first)) &&
       matchPattern(op.getFalseValue(), m_Constant(&second)) &&
       first == second))
    return op.getTrueValue();
  return {};
}

/// f(f(x)) = x.
static Value foldInvolution(Operation *op) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  if (inner && inner->getName() == op->getName() &&
      inner->getOperand(0).getType() == op->getResult(0).getType())
    return inner->getOperand(0);
  return {};
}

static bool coversAllColumns(lw::CoversOp op) {
  Layout layout = layoutOf(op.getParentOp().getSignature());
  return !layout.firstOf(op.getViewName()).has(Source::Channel) ||
         llvm::all_of(llvm::enumerate(layout.heads), [&](auto set) {
           return layout.countColumns(op.getViewName(), set.index()) ==
                  set.value().columns;
         });
}

static Value foldToOperand(Operation *op, const RangeAnalysis &ranges) {
  auto operandIf = [&](bool holds) {
    return holds ? op->getOperand(0) : Value();
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddFOp) { return withoutIdentity(op, -0.0F, true); })
      .Case([&](arith::SubFOp) { return withoutIdentity(op, 0, false); })
      .Case([&](arith::MulFOp) { return withoutIdentity(op, 1, true); })
      .Case([&](arith::DivFOp) { return withoutIdentity(op, 1, false); })
      .Case<arith::NegFOp, arith::BitcastOp>(
          [&](auto) { return foldInvolution(op); })
      .Case<arith::AndIOp, arith::OrIOp>([&](auto) { return foldLogic(op); })
      .Case([&](arith::SelectOp select) { return foldSelect(select); })
      .Case<arith::MinimumFOp, arith::MaximumFOp, arith::MinNumFOp,
            arith::MaxNumFOp>([&](auto) { return decideExtremum(op, ranges); })
      .Case([&](math::AbsFOp abs) {
        FloatRange x = ranges.rangeOf(abs.getOperand());
        return operandIf((x.lo > 0 && !x.mayBeNaN()) ||
                         abs.getOperand().getDefiningOp<math::AbsFOp>());
      })
      .Case([&](lw::RoundOp round) {
        FloatRange x = ranges.rangeOf(round.getOperand());
        return operandIf(x.fitsBf16 && x.nan <= NaNKind::Moved);
      })
      .Default([](Operation *) { return Value(); });
}

Value lanewise::foldExactly(OpBuilder &builder, Operation *op,
                            const RangeAnalysis &ranges) {
  if (Value operand = foldToOperand(op, ranges))
    return operand;
  TypedAttr constant = foldConstants(op);
  if (auto comparison = dyn_cast<arith::CmpFOp>(op); comparison && !constant)
    constant = decideComparison(comparison, ranges);
  if (auto covers = dyn_cast<lw::CoversOp>(op);
      covers && coversAllColumns(covers))
    constant = builder.getBoolAttr(true);
  if (!constant)
    return {};
  return arith::ConstantOp::create(builder, op->getLoc(), constant);
}
