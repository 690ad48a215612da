#include "builders/linalg/ScalarOps.h"

#include "builders/linalg/Roundings.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::arith;
using namespace lanewise;
using namespace lanewise::importer;

namespace {
/// Spells out the ops that a body lacks. Literals become constants.
class Expander {
public:
  explicit Expander(ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// Null if `op` has no expansion.
  Value expand(Operation *op, ValueRange operands);
  /// Rounds an f32 to bf16 or f16, and leaves other types alone.
  Value roundTo(Type type, Value x);

private:
  Value value(Value operand) { return operand; }
  Value value(float number) {
    return ConstantOp::create(builder, builder.getF32FloatAttr(number));
  }
  Value value(int number) {
    return ConstantOp::create(builder, builder.getI32IntegerAttr(number));
  }
  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return Op::create(builder, value(operands)...);
  }
  template <typename Op, typename Predicate, typename Right>
  Value compare(Predicate predicate, Value left, Right right) {
    return Op::create(builder, predicate, left, value(right));
  }
  template <typename Right>
  Value is(Value left, CmpFPredicate predicate, Right right) {
    return compare<CmpFOp>(predicate, left, right);
  }

  Value expandRounding(Operation *op, Value x);
  Value expandFloat(Operation *op, ValueRange operands);
  Value expandInteger(Operation *op, ValueRange operands);
  Value expandBoolean(Operation *op, ValueRange operands);

  ImplicitLocOpBuilder &builder;
};
} // namespace

using enum CmpFPredicate;

static constexpr float infinity = std::numeric_limits<float>::infinity();

Value Expander::roundTo(Type type, Value x) {
  if (APFloat number(0.F);
      type.isFloat(16) && matchPattern(x, m_ConstantFloat(&number))) {
    bool isInexact = false;
    number.convert(cast<FloatType>(type).getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &isInexact);
    return value(number.convertToFloat());
  }
  if (type.isBF16())
    return make<lw::RoundOp>(x);
  return type.isF16() ? make<lw::RoundToF16Op>(x) : x;
}

/// Each goes through math.floor, so that it has no slope.
Value Expander::expandRounding(Operation *op, Value x) {
  if (isa<math::CeilOp>(op))
    return make<NegFOp>(make<math::FloorOp>(make<NegFOp>(x)));
  Value size = make<math::AbsFOp>(x), whole = make<math::FloorOp>(size);
  if (isa<math::RoundOp>(op))
    whole = make<SelectOp>(is(make<SubFOp>(size, whole), OGE, 0.5F),
                           make<AddFOp>(whole, 1.F), whole);
  return make<math::CopySignOp>(whole, x);
}

Value Expander::expandFloat(Operation *op, ValueRange operands) {
  Value x = operands[0];
  auto logTimes = [&](float factor) {
    return make<MulFOp>(make<math::LogOp>(x), factor);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ExtFOp) { return x; })
      .Case([&](DivFOp) {
        return matchPattern(x, m_OneFloat()) ? make<lw::RcpOp>(operands[1])
                                             : Value();
      })
      .Case<math::RoundOp, math::TruncOp, math::CeilOp>(
          [&](auto) { return expandRounding(op, x); })
      .Case([&](math::FPowIOp) {
        return make<math::PowFOp>(
            x, builder.createOrFold<SIToFPOp>(x.getType(), operands[1]));
      })
      .Case(
          [&](math::Log2Op) { return logTimes(std::numbers::log2e_v<float>); })
      .Case([&](math::Log10Op) {
        return logTimes(std::numbers::log10e_v<float>);
      })
      .Case([&](math::ClampFOp) {
        // With the bound first, the slope at the lower corner is 1.
        return make<MaximumFOp>(operands[1], make<MinimumFOp>(x, operands[2]));
      })
      .Case([&](math::IsNaNOp) { return is(x, UNO, x); })
      .Case<math::IsInfOp, math::IsFiniteOp>([&](auto) {
        return is(make<math::AbsFOp>(x), isa<math::IsInfOp>(op) ? OEQ : OLT,
                  infinity);
      })
      .Default(Value());
}

Value Expander::expandInteger(Operation *op, ValueRange operands) {
  using enum CmpIPredicate;
  Value x = operands[0];
  auto pick = [&](CmpIPredicate predicate, Value y) {
    return make<SelectOp>(compare<CmpIOp>(predicate, x, y), x, y);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](MaxSIOp) { return pick(sgt, operands[1]); })
      .Case([&](MinSIOp) { return pick(slt, operands[1]); })
      .Case([&](MaxUIOp) { return pick(ugt, operands[1]); })
      .Case([&](MinUIOp) { return pick(ult, operands[1]); })
      .Case([&](math::AbsIOp) { return pick(sgt, make<SubIOp>(0, x)); })
      .Case(
          [&](TruncIOp) { return compare<CmpIOp>(ne, make<AndIOp>(x, 1), 0); })
      .Default(Value());
}

Value Expander::expandBoolean(Operation *op, ValueRange operands) {
  Value x = operands[0];
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](UIToFPOp) { return make<SelectOp>(x, 1.F, 0.F); })
      .Case([&](SIToFPOp) { return make<SelectOp>(x, -1.F, 0.F); })
      .Case([&](ExtUIOp) { return make<SelectOp>(x, 1, 0); })
      .Case([&](ExtSIOp) { return make<SelectOp>(x, -1, 0); })
      .Case([&](CmpIOp comparison) {
        return compare<CmpIOp>(comparison.getPredicate(),
                               make<SelectOp>(x, -1, 0),
                               make<SelectOp>(operands[1], -1, 0));
      })
      .Default(Value());
}

Value Expander::expand(Operation *op, ValueRange operands) {
  Type type = operands[0].getType();
  if (type.isF32())
    return expandFloat(op, operands);
  return type.isInteger(1) ? expandBoolean(op, operands)
                           : expandInteger(op, operands);
}

FailureOr<BodyValue> importer::importConstant(ImplicitLocOpBuilder &builder,
                                              Attribute constant) {
  if (auto number = dyn_cast<FloatAttr>(constant)) {
    APFloat value = number.getValue();
    bool isInexact = false;
    value.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven,
                  &isInexact);
    return BodyValue{
        ConstantFloatOp::create(builder, builder.getF32Type(), value)};
  }
  auto integer = dyn_cast<IntegerAttr>(constant);
  if (!integer || !integer.getValue().isSignedIntN(32))
    return builder.emitError("cannot compile a constant that is neither a "
                             "float nor an integer of 32 bits");
  unsigned width = integer.getType().isInteger(1) ? 1 : 32;
  return BodyValue{
      ConstantIntOp::create(builder, builder.getIntegerType(width),
                            integer.getValue().sextOrTrunc(width))};
}

static bool isHalf(Type type) { return type.isBF16() || type.isF16(); }

static bool isComputable(Type type) {
  return type.isF32() || isHalf(type) || type.isSignlessInteger(32) ||
         type.isSignlessInteger(1);
}

static LogicalResult verifyTypes(Operation *op) {
  auto refuse = [&](Type type) {
    return op->emitOpError("cannot be compiled for ")
           << type << "; a kernel computes on f32, bf16, f16, i32 and i1";
  };
  // Front ends write literals in f64 and i64, and convert them at once.
  bool narrowsLiteral = isa<TruncFOp, SIToFPOp, math::FPowIOp>(op);
  for (Value operand : op->getOperands()) {
    Type type = getElementTypeOrSelf(operand);
    if (!isComputable(type) && !(isa<ExtFOp>(op) && type.isFloat(8)) &&
        !(narrowsLiteral && (type.isF64() || type.isSignlessInteger(64))))
      return refuse(type);
  }
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (!isComputable(type) && !(isa<TruncFOp>(op) && type.isFloat(8)))
    return refuse(type);
  if (auto cast = dyn_cast<TruncFOp>(op);
      cast && cast.getRoundingmode().value_or(RoundingMode::to_nearest_even) !=
                  RoundingMode::to_nearest_even)
    return op->emitOpError("can only be compiled to round to nearest even");
  if (isa<BitcastOp>(op) && isHalf(type))
    return op->emitOpError("can only be compiled between f32 and i32");
  return success();
}

/// The same op on the body's types, without fast-math or overflow flags.
static Operation *retype(ImplicitLocOpBuilder &builder, Operation *op,
                         ValueRange operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  SmallVector<NamedAttribute> attributes;
  if (isa<CmpFOp, CmpIOp>(op))
    attributes.emplace_back("predicate", op->getAttr("predicate"));
  return builder.create(builder.getLoc(), op->getName().getIdentifier(),
                        operands, isHalf(type) ? builder.getF32Type() : type,
                        attributes);
}

/// Whether the last place of an operand can change the result by much more.
static bool seesRounding(Operation *op) {
  if (auto comparison = dyn_cast<CmpFOp>(op))
    return comparison.getLhs() != comparison.getRhs();
  return isa<ExtFOp, FPToSIOp, math::RoundEvenOp, math::RoundOp, math::TruncOp,
             math::FloorOp, math::CeilOp, math::IsInfOp, math::IsFiniteOp>(op);
}

static bool picksAnOperand(Operation *op) {
  return isa<SelectOp, NegFOp, MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp,
             math::AbsFOp, math::CopySignOp, math::ClampFOp>(op);
}

FailureOr<BodyValue> importer::importOp(ImplicitLocOpBuilder &builder,
                                        Operation *op,
                                        ArrayRef<BodyValue> operands,
                                        bool exactCasts) {
  if (failed(verifyTypes(op)))
    return failure();
  Expander expander(builder);
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (getElementTypeOrSelf(op->getOperand(0)).isFloat(8) &&
      operands[0].unrounded)
    return op->emitOpError("cannot be compiled: a kernel rounds to fp8 only as "
                           "it stores");
  auto round = [&](Type to, Value x) {
    Value rounded = expander.roundTo(to, x);
    if (rounded != x && !exactCasts && isa<ExtFOp, TruncFOp>(op))
      markLoose(rounded, LooseRounding::Cast);
    return rounded;
  };
  if (isa<TruncFOp>(op))
    return BodyValue{.value = round(type, operands[0].value),
                     .unrounded = operands[0].value};

  SmallVector<Value> values;
  bool hasExcess = !picksAnOperand(op);
  for (auto [operand, host] : llvm::zip_equal(operands, op->getOperands())) {
    hasExcess |= operand.hasExcessPrecision;
    values.push_back(operand.hasExcessPrecision && seesRounding(op)
                         ? round(getElementTypeOrSelf(host), operand.value)
                         : operand.value);
  }
  Value result = expander.expand(op, values);
  if (!result) {
    Operation *copy = retype(builder, op, values);
    if (failed(lw::verifyBodyOp(copy)))
      return failure();
    result = copy->getResult(0);
  }
  if (isa<AddFOp, SubFOp>(op) && isHalf(type)) {
    Value rounded = expander.roundTo(type, result);
    markLoose(rounded, LooseRounding::Sum);
    return BodyValue{rounded, /*hasExcessPrecision=*/true, result};
  }
  return BodyValue{result, hasExcess && isHalf(type)};
}

FailureOr<BodyValue> importer::importReduction(ImplicitLocOpBuilder &builder,
                                               Operation *combiner,
                                               ArrayRef<BodyValue> operands) {
  if (failed(verifyTypes(combiner)))
    return failure();
  auto combine = [&](Value a, Value b) {
    return retype(builder, combiner, {a, b})->getResult(0);
  };
  Combiner how = isa<AddFOp>(combiner)                  ? Combiner::Add
                 : isa<MaximumFOp, MaxNumFOp>(combiner) ? Combiner::Max
                                                        : Combiner::Min;
  constexpr float identities[] = {0, -infinity, infinity};
  APFloat identity(identities[static_cast<int>(how)]), start = identity;

  Value term = operands[1].value;
  for (const BodyValue &part : operands.drop_front(2))
    term = combine(term, part.value);
  // These two pass over a NaN, which lw.reduce would keep.
  if (isa<MaxNumFOp, MinNumFOp>(combiner))
    term = combine(
        term, ConstantFloatOp::create(builder, builder.getF32Type(), identity));
  Value total = lw::ReduceOp::create(builder, how, term, Scope::row());
  if (!matchPattern(operands[0].value, m_ConstantFloat(&start)) ||
      start != identity)
    total = combine(operands[0].value, total);
  return BodyValue{total, isHalf(combiner->getResult(0).getType())};
}
