// Operands are passed in braces throughout, so that every C++ compiler fills
// the table in the same order.

#include "targets/tensix/codegen/Uniforms.h"

#include "lanewise/ir/Dialect.h"
#include "lowering/sfpu/Arithmetic.h"
#include "targets/tensix/dialect/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::tensix {

using Id = UniformTable::Id;
using enum Uniform::Kind;

Id UniformTable::intern(Uniform uniform) {
  auto [entry, isNew] = known.try_emplace(
      {uniform.kind, uniform.operands, uniform.bits, uniform.scalar},
      uniforms.size());
  if (isNew) {
    isStepped.push_back(uniform.kind == LoopIndex ||
                        llvm::any_of(uniform.operands, [&](Id operand) {
                          return bool(isStepped[operand]);
                        }));
    uniforms.push_back(std::move(uniform));
  }
  return entry->second;
}

Id UniformTable::lowHalf(Value scalar) {
  return applyWith(And, ids.at(scalar), 0xffff);
}

Id UniformTable::highHalf(Value scalar) {
  return applyWith(ShiftRight, ids.at(scalar), 16);
}

/// The outer loop is over the two rows of faces, and the inner one within them.
Id UniformTable::firstRow() {
  auto rowsOfLoop = [&](uint32_t depth, uint32_t rows) {
    return applyWith(Multiply, intern({.kind = LoopIndex, .bits = depth}),
                     rows);
  };
  return apply(Add, {rowsOfLoop(0, kTileSide / 2), rowsOfLoop(1, kVectorRows)});
}

Id UniformTable::compare(arith::CmpFPredicate predicate, Id a, Id b) {
  auto holdsFor = [&](const APFloat &lhs) {
    return arith::applyCmpPredicate(predicate, lhs, APFloat(0.0F));
  };
  // No ordered case holds for NaN, so start from NaN's answer.
  bool ifUnordered = holdsFor(APFloat::getNaN(APFloat::IEEEsingle()));
  std::optional<Id> differs;
  auto addCase = [&](float lhs, Uniform::Kind kind, Id first, Id second) {
    if (holdsFor(APFloat(lhs)) == ifUnordered)
      return;
    Id isCase = apply(kind, {first, second});
    differs = differs ? apply(Or, {*differs, isCase}) : isCase;
  };
  addCase(-1, LessFloat, a, b);
  addCase(0, EqualFloat, a, b);
  addCase(1, LessFloat, b, a);
  if (!differs)
    return constant(ifUnordered);
  return ifUnordered ? logicalNot(*differs) : *differs;
}

Id UniformTable::compare(arith::CmpIPredicate predicate, Id a, Id b) {
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
    std::swap(a, b);
  Uniform::Kind kind = Less;
  if (llvm::is_contained({eq, ne}, predicate))
    kind = Equal;
  if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
    kind = LessUnsigned;
  Id result = apply(kind, {a, b});
  return llvm::is_contained({ne, sge, sle, uge, ule}, predicate)
             ? logicalNot(result)
             : result;
}

Id UniformTable::extremum(Operation *op, Id a, Id b) {
  bool isMinimum = isa<arith::MinimumFOp, arith::MinNumFOp>(op);
  // Of two zeros, the minimum has the sign bit if either has it.
  Id ordered = apply(
      Select, {apply(EqualFloat, {a, b}), apply(isMinimum ? Or : And, {a, b}),
               apply(Select, {apply(LessFloat, {a, b}), isMinimum ? a : b,
                              isMinimum ? b : a})});
  bool keepsNaN = isa<arith::MinimumFOp, arith::MaximumFOp>(op);
  return apply(Select, {isNumber(a),
                        apply(Select, {isNumber(b), ordered, keepsNaN ? b : a}),
                        keepsNaN ? a : b});
}

static uint32_t bitsOf(TypedAttr constant) {
  auto number = dyn_cast<FloatAttr>(constant);
  return (number ? number.getValue().bitcastToAPInt()
                 : cast<IntegerAttr>(constant).getValue())
      .getZExtValue();
}

/// For the ops that are a single operation.
static Uniform::Kind kindOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Uniform::Kind>(op)
      .Case([](arith::AddFOp) { return AddFloat; })
      .Case([](arith::SubFOp) { return SubtractFloat; })
      .Case([](arith::MulFOp) { return MultiplyFloat; })
      .Case([](arith::DivFOp) { return DivideFloat; })
      .Case([](arith::SIToFPOp) { return IntToFloat; })
      .Case([](arith::FPToSIOp) { return FloatToInt; })
      .Case([](arith::AddIOp) { return Add; })
      .Case([](arith::SubIOp) { return Subtract; })
      .Case([](arith::MulIOp) { return Multiply; })
      .Case([](arith::AndIOp) { return And; })
      .Case([](arith::OrIOp) { return Or; })
      .Case([](arith::XOrIOp) { return Xor; })
      .Case([](arith::ShLIOp) { return ShiftLeft; })
      .Case([](arith::ShRUIOp) { return ShiftRight; })
      .Case([](arith::ShRSIOp) { return ShiftRightSigned; })
      .Case([](arith::SelectOp) { return Select; })
      .DefaultUnreachable("verifyBodyOp admits no other scalar op");
}

Id UniformTable::translate(Operation *op) {
  std::vector<Id> x;
  for (Value operand : op->getOperands())
    x.push_back(ids.at(operand));
  auto magnitude = [&] { return applyWith(And, x[0], ~kSignBit); };
  return llvm::TypeSwitch<Operation *, Id>(op)
      .Case([&](arith::ConstantOp known) {
        return constant(bitsOf(known.getValue()));
      })
      .Case([&](lw::ScalarOp scalar) {
        return intern(
            {.kind = Uniform::Scalar, .scalar = scalar.getScalarName().str()});
      })
      .Case([&](sfpu::ArgumentOp argument) {
        return intern({.kind = Uniform::Scalar,
                       .bits = argument.getWord(),
                       .scalar = argument.getScalar().str()});
      })
      .Case([&](sfpu::RowOp) { return firstRow(); })
      .Case([&](arith::BitcastOp) { return x[0]; })
      .Case([&](arith::NegFOp) { return applyWith(Xor, x[0], kSignBit); })
      .Case([&](math::AbsFOp) { return magnitude(); })
      .Case([&](math::CopySignOp) {
        return apply(Or, {magnitude(), applyWith(And, x[1], kSignBit)});
      })
      .Case<arith::CmpFOp, arith::CmpIOp>([&](auto comparison) {
        return compare(comparison.getPredicate(), x[0], x[1]);
      })
      .Case<arith::MinimumFOp, arith::MaximumFOp, arith::MinNumFOp,
            arith::MaxNumFOp>([&](auto) { return extremum(op, x[0], x[1]); })
      .Default([&](Operation *) { return apply(kindOf(op), x); });
}

} // namespace lanewise::tensix
