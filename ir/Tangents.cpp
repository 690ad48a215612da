#include "ir/Tangents.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise::lw;
using arith::CmpFPredicate;

FailureOr<Tangents> Tangents::compute(ImplicitLocOpBuilder &builder,
                                      ArrayRef<Operation *> ops,
                                      LoadOp variable) {
  Tangents all(builder);
  all.tangents[variable] = Term();
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if ((isa<LoadOp>(op) && result.getType().isF32()) ||
        llvm::any_of(op->getOperands(),
                     [&](Value value) { return all.fromData.contains(value); }))
      all.fromData.insert(result);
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
  if (isa<arith::CmpFOp, arith::FPToSIOp>(op))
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
      .Case([&](RoundOp) { return of(a); })
      .Case([&](arith::NegFOp) { return negate(of(a)); })
      .Case([&](arith::AddFOp) { return add(of(a), of(b)); })
      .Case([&](arith::SubFOp) { return add(of(a), negate(of(b))); })
      .Case([&](arith::MulFOp) { return product(); })
      .Case([&](math::FmaOp fma) { return add(product(), of(fma.getC())); })
      .Case([&](arith::DivFOp quotient) {
        return scale(add(of(a), negate(scale(of(b), quotient))),
                     RcpOp::create(builder, b));
      })
      .Case([&](arith::SelectOp select) { return differentiateSelect(select); })
      // At a tie, max(x, 0) has slope 0 and min(x, limit) slope 1, as in
      // PyTorch's relu and clamp.
      .Case([&](arith::MaximumFOp) {
        return nanIfUnordered(a, b, chooseByOrder(CmpFPredicate::OGT, a, b));
      })
      .Case([&](arith::MinimumFOp) {
        return nanIfUnordered(a, b, chooseByOrder(CmpFPredicate::OLE, a, b));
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
        return nanIfUnordered(a, a,
                              chooseIf(CmpFPredicate::OEQ, a, constant(0),
                                       Tangent(), scale(of(a), signOf(a))));
      })
      .Case([&](math::CopySignOp) {
        return scale(scale(of(a), signOf(a)), signOf(b));
      })
      .Default([](Operation *) { return failure(); });
}

Tangents::Tangent Tangents::chainRule(Operation *op,
                                      const FunctionFacts &facts) {
  SmallVector<Symbolic, 2> operands;
  for (Value operand : op->getOperands())
    operands.push_back({&builder, operand});
  Tangent sum;
  for (auto [operand, slope] : llvm::zip(operands, facts.slopes))
    sum = add(sum, scale(of(operand.value), slope(operands).value));
  return sum;
}

Tangents::Tangent Tangents::differentiateSelect(arith::SelectOp select) {
  Value condition = select.getCondition();
  Tangent ifTrue = of(select.getTrueValue());
  Tangent ifFalse = of(select.getFalseValue());
  if (fromData.contains(condition) || (ifTrue && ifFalse)) {
    Tangent chosen = choose(condition, ifTrue, ifFalse);
    auto compare = condition.getDefiningOp<arith::CmpFOp>();
    // A select that tests for NaN is there to replace it.
    if (!compare ||
        llvm::is_contained({CmpFPredicate::UNO, CmpFPredicate::ORD},
                           compare.getPredicate()) ||
        compare.getLhs() == compare.getRhs())
      return chosen;
    return nanIfUnordered(compare.getLhs(), compare.getRhs(), chosen);
  }
  if (ifFalse)
    condition = arith::XOrIOp::create(
        builder, condition,
        arith::ConstantOp::create(builder, builder.getBoolAttr(true)));
  Term term = ifTrue ? *ifTrue : *ifFalse;
  term.mask = term.mask ? arith::AndIOp::create(builder, term.mask, condition)
                        : condition;
  return term;
}

Value Tangents::constant(float value) {
  return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
}

Value Tangents::materialize(Tangent tangent) {
  if (!tangent)
    return constant(0);
  Value factor = tangent->factor ? tangent->factor : constant(1);
  if (!tangent->mask)
    return factor;
  return arith::SelectOp::create(builder, tangent->mask, factor, constant(0));
}

Tangents::Tangent Tangents::scale(Tangent tangent, Value by) {
  if (tangent)
    tangent->factor = tangent->factor
                          ? arith::MulFOp::create(builder, tangent->factor, by)
                          : by;
  return tangent;
}

Tangents::Tangent Tangents::negate(Tangent tangent) {
  if (tangent)
    tangent->factor = tangent->factor
                          ? arith::NegFOp::create(builder, tangent->factor)
                          : constant(-1);
  return tangent;
}

Tangents::Tangent Tangents::add(Tangent a, Tangent b) {
  if (!a || !b)
    return a ? a : b;
  Value sharedMask = a->mask == b->mask ? a->mask : Value();
  if (sharedMask)
    a->mask = b->mask = Value();
  return Term{arith::AddFOp::create(builder, materialize(a), materialize(b)),
              sharedMask};
}

Tangents::Tangent Tangents::choose(Value condition, Tangent a, Tangent b) {
  return Term{arith::SelectOp::create(builder, condition, materialize(a),
                                      materialize(b))};
}

Tangents::Tangent Tangents::chooseByOrder(CmpFPredicate firstIf, Value a,
                                          Value b) {
  return choose(arith::CmpFOp::create(builder, firstIf, a, b), of(a), of(b));
}

/// A piecewise slope would otherwise hide a NaN input.
Tangents::Tangent Tangents::nanIfUnordered(Value a, Value b, Tangent tangent) {
  return choose(arith::CmpFOp::create(builder, CmpFPredicate::UNO, a, b),
                Term{constant(std::numeric_limits<float>::quiet_NaN())},
                tangent);
}
