#include "ir/Tangents.h"

#include "ir/Idioms.h"
#include "ir/NaNFlow.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise::lw;
using arith::CmpFPredicate;

FailureOr<Tangents> Tangents::compute(ImplicitLocOpBuilder &builder,
                                      ArrayRef<Operation *> ops, Value variable,
                                      DenseSet<Value> &chained) {
  Tangents all(builder, chained);
  all.tangents[variable] = Term();
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if (llvm::none_of(op->getOperands(),
                      [&](Value value) { return all.of(value).has_value(); }))
      continue;
    builder.setLoc(op->getLoc());
    FailureOr<Tangent> tangent = all.differentiate(op);
    if (failed(tangent))
      return op->emitOpError("has no derivative");
    all.tangents[result] = *tangent;
  }
  return all;
}

Value Tangents::weightedSum(ArrayRef<std::pair<Value, Value>> weighted) {
  Tangent sum;
  for (auto [value, weight] : weighted)
    sum = add(sum, scale(of(value), weight));
  return materialize(sum);
}

FailureOr<Tangents::Tangent> Tangents::differentiate(Operation *op) {
  // Steps are flat, but an op on a float's bits can be anything.
  if (isa<arith::CmpFOp, arith::FPToSIOp, DetachOp, ReduceOp>(op))
    return Tangent();
  if (const FunctionFacts *facts = findFacts(op))
    return chainRule(op, *facts);

  Value a = op->getOperand(0);
  Value b = op->getNumOperands() > 1 ? op->getOperand(1) : Value();
  auto product = [&] { return add(scale(of(a), b), scale(of(b), a)); };
  auto signOf = [&](Value x) -> Value {
    return math::CopySignOp::create(builder, constant(1), x);
  };
  auto chooseIf = [&](CmpFPredicate predicate, Value x, Value y, Tangent first,
                      Tangent second) {
    return choose(arith::CmpFOp::create(builder, predicate, x, y), first,
                  second);
  };
  return llvm::TypeSwitch<Operation *, FailureOr<Tangent>>(op)
      .Case<RoundOp, TolerateOp>([&](auto) { return of(a); })
      .Case([&](arith::NegFOp) { return negate(of(a)); })
      .Case([&](arith::AddFOp) { return add(of(a), of(b)); })
      .Case([&](arith::SubFOp) { return add(of(a), negate(of(b))); })
      .Case([&](arith::MulFOp multiply) {
        std::optional<GatedProduct> gated = matchGatedProduct(multiply);
        if (!gated || of(gated->rate))
          return product();
        Symbolic argument = {&builder, gated->argument};
        return scale(of(gated->x),
                     factsOfCurve(gated->curve).slopes.front()(argument).value);
      })
      .Case([&](math::FmaOp fma) { return add(product(), of(fma.getC())); })
      .Case([&](arith::DivFOp quotient) {
        return scale(add(of(a), negate(scale(of(b), quotient))),
                     RcpOp::create(builder, b));
      })
      .Case([&](arith::SelectOp select) { return differentiateSelect(select); })
      // At a tie, max(x, 0) has slope 0 and min(x, limit) slope 1, as in
      // PyTorch's relu and clamp.
      .Case([&](arith::MaximumFOp) {
        return nanIfUnordered(a, b, add(of(a), of(b)),
                              chooseByOrder(CmpFPredicate::OGT, a, b));
      })
      .Case([&](arith::MinimumFOp) {
        return nanIfUnordered(a, b, add(of(a), of(b)),
                              chooseByOrder(CmpFPredicate::OLE, a, b));
      })
      .Case([&](arith::MaxNumFOp) {
        return chooseIf(CmpFPredicate::UNO, b, b, of(a),
                        chooseByOrder(CmpFPredicate::OGT, a, b));
      })
      .Case([&](arith::MinNumFOp) {
        return chooseIf(CmpFPredicate::UNO, b, b, of(a),
                        chooseByOrder(CmpFPredicate::OLE, a, b));
      })
      .Case([&](math::AbsFOp) {
        return nanIfUnordered(a, a, of(a),
                              chooseIf(CmpFPredicate::OEQ, a, constant(0),
                                       Tangent(), scale(of(a), signOf(a))));
      })
      .Case([&](math::CopySignOp) {
        return chooseIf(CmpFPredicate::OEQ, a, constant(0), Tangent(),
                        scale(scale(of(a), signOf(a)), signOf(b)));
      })
      .Default([](Operation *) { return failure(); });
}

/// Whether the true value is never zero, so that a zero is an underflow.
static bool isZeroOnlyByUnderflow(Value value, int depth = 4) {
  Operation *op = value.getDefiningOp();
  auto holdsOf = [&](Value operand) {
    return depth > 0 && isZeroOnlyByUnderflow(operand, depth - 1);
  };
  auto isConstant = [](Value operand) {
    return matchPattern(operand, m_Constant());
  };
  if (isa<arith::MulFOp, arith::DivFOp>(op))
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return isConstant(operand) || holdsOf(operand);
    });
  return isa<math::ExpOp, math::Exp2Op, math::ErfcOp, SigmoidOp, SoftplusOp>(
      op);
}

/// Whether an exponential's overflow can make the value infinite.
static bool growsExponentially(Value value, int depth = 4) {
  Operation *op = value.getDefiningOp();
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
           arith::NegFOp, math::FmaOp>(op))
    return isa<math::ExpOp, math::Exp2Op, math::ExpM1Op>(op);
  return depth > 0 && llvm::any_of(op->getOperands(), [&](Value operand) {
           return growsExponentially(operand, depth - 1);
         });
}

/// Where an exponential has left the range of f32, the chain rule multiplies
/// zero by infinity. If `op` is flat or vanishes there, the true product is
/// tiny. Gives the value whose zero marks those places, or null.
static Value findVanishingFactor(Operation *op, Value operand, Value slope) {
  APFloat exponent(0.0F);
  bool isRoot = isa<math::SqrtOp>(op) ||
                (isa<math::PowFOp>(op) &&
                 matchPattern(op->getOperand(1), m_ConstantFloat(&exponent)) &&
                 exponent > APFloat(0.0F) && exponent < APFloat(1.0F));
  if (isRoot && isZeroOnlyByUnderflow(operand))
    return operand;
  bool flattens =
      isa<math::ExpOp, math::Exp2Op, math::ExpM1Op, math::TanhOp, math::ErfOp,
          math::ErfcOp, SigmoidOp, SoftplusOp, SiluOp, GeluOp, GeluTanhOp>(op);
  return flattens && growsExponentially(operand) ? slope : Value();
}

Tangents::Tangent Tangents::chainRule(Operation *op,
                                      const FunctionFacts &facts) {
  SmallVector<Symbolic, 2> operands;
  for (Value operand : op->getOperands())
    operands.push_back({&builder, operand});
  Tangent sum;
  for (auto [operand, slopeAt] : llvm::zip(operands, facts.slopes)) {
    Value slope = slopeAt(operands).value;
    auto cut = slope.getDefiningOp<arith::SelectOp>();
    Tangent term = cut && matchPattern(cut.getTrueValue(), m_PosZeroFloat())
                       ? choose(cut.getCondition(), Tangent(),
                                scale(of(operand.value), cut.getFalseValue()))
                       : scale(of(operand.value), slope);
    // This is no mask, since a NaN that arrives from above must still show.
    if (Value factor = findVanishingFactor(op, operand.value, slope);
        factor && term)
      term->factor = materialize(
          Term{term->factor, arith::CmpFOp::create(builder, CmpFPredicate::UNE,
                                                   factor, constant(0))});
    sum = add(sum, term);
  }
  return sum;
}

Tangents::Tangent Tangents::differentiateSelect(arith::SelectOp select) {
  Tangent chosen = choose(select.getCondition(), of(select.getTrueValue()),
                          of(select.getFalseValue()));
  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!compare)
    return chosen;
  // The gradient is NaN only where a NaN that was compared is also selected.
  APFloat nan = APFloat::getNaN(APFloat::IEEEsingle());
  Value taken = arith::applyCmpPredicate(compare.getPredicate(), nan, nan)
                    ? select.getTrueValue()
                    : select.getFalseValue();
  auto isSelected = [&](Value x) {
    return matchPattern(x, m_Constant()) || inheritsNaN(taken, x);
  };
  Value a = compare.getLhs(), b = compare.getRhs();
  if (!of(taken) || (!inheritsNaN(taken, a) && !inheritsNaN(taken, b)))
    return chosen;
  return nanIfUnordered(isSelected(a) ? a : b, isSelected(b) ? b : a, of(taken),
                        chosen);
}

Value Tangents::invert(Value condition) {
  return arith::XOrIOp::create(
      builder, condition,
      arith::ConstantOp::create(builder, builder.getBoolAttr(true)));
}

Value Tangents::factorOf(const Term &term) {
  return term.factor ? term.factor : constant(1);
}

Value Tangents::constant(float value) {
  return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
}

Value Tangents::materialize(Tangent tangent) {
  if (!tangent)
    return constant(0);
  Value factor = factorOf(*tangent);
  if (!tangent->mask)
    return factor;
  return chain<arith::SelectOp>(tangent->mask, factor, constant(0));
}

Tangents::Tangent Tangents::scale(Tangent tangent, Value by) {
  if (tangent)
    tangent->factor =
        tangent->factor ? chain<arith::MulFOp>(tangent->factor, by) : by;
  return tangent;
}

Tangents::Tangent Tangents::negate(Tangent tangent) {
  if (tangent)
    tangent->factor =
        tangent->factor ? chain<arith::NegFOp>(tangent->factor) : constant(-1);
  return tangent;
}

Tangents::Tangent Tangents::add(Tangent a, Tangent b) {
  if (!a || !b)
    return a ? a : b;
  Value mask;
  if (a->mask == b->mask) {
    mask = std::exchange(a->mask, nullptr);
    b->mask = nullptr;
  } else if (a->mask && b->mask) {
    mask = arith::OrIOp::create(builder, a->mask, b->mask);
  }
  return Term{chain<arith::AddFOp>(materialize(a), materialize(b)), mask};
}

Tangents::Tangent Tangents::choose(Value condition, Tangent a, Tangent b) {
  if (!a && !b)
    return {};
  auto where = [&](Value holds, Value mask) -> Value {
    return mask ? arith::AndIOp::create(builder, mask, holds) : holds;
  };
  if (!b)
    return Term{a->factor, where(condition, a->mask)};
  if (!a)
    return Term{b->factor, where(invert(condition), b->mask)};
  Term chosen = {
      arith::SelectOp::create(builder, condition, factorOf(*a), factorOf(*b))};
  if (a->mask && b->mask)
    chosen.mask = arith::SelectOp::create(builder, condition, a->mask, b->mask);
  else if (a->mask)
    chosen.mask = arith::OrIOp::create(builder, invert(condition), a->mask);
  else if (b->mask)
    chosen.mask = arith::OrIOp::create(builder, condition, b->mask);
  return chosen;
}

Tangents::Tangent Tangents::chooseByOrder(CmpFPredicate firstIf, Value a,
                                          Value b) {
  return choose(arith::CmpFOp::create(builder, firstIf, a, b), of(a), of(b));
}

/// A piecewise slope would otherwise hide a NaN input. Where what is `arriving`
/// at the op has been cut off, it stays so.
Tangents::Tangent Tangents::nanIfUnordered(Value a, Value b, Tangent arriving,
                                           Tangent tangent) {
  if (arriving)
    arriving->factor = constant(std::numeric_limits<float>::quiet_NaN());
  return choose(arith::CmpFOp::create(builder, CmpFPredicate::UNO, a, b),
                arriving, tangent);
}
