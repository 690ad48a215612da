// One table says what each operator takes, and which op it becomes.

#include "builders/OperatorOps.h"
#include "lanewise/ir/Dialect.h"

using namespace mlir;
using namespace lanewise;

template <typename Op>
static Value unary(ImplicitLocOpBuilder &builder, ValueRange operands) {
  return Op::create(builder, operands[0]);
}

template <typename Op>
static Value binary(ImplicitLocOpBuilder &builder, ValueRange operands) {
  return Op::create(builder, operands[0], operands[1]);
}

template <typename Op>
static Value ternary(ImplicitLocOpBuilder &builder, ValueRange operands) {
  return Op::create(builder, operands[0], operands[1], operands[2]);
}

template <typename Op, unsigned Arity>
static Value function(ImplicitLocOpBuilder &builder, ValueRange operands) {
  if constexpr (Arity == 1)
    return unary<Op>(builder, operands);
  else
    return binary<Op>(builder, operands);
}

template <typename FloatOp, typename IntegerOp>
static Value numeric(ImplicitLocOpBuilder &builder, ValueRange operands) {
  return operands[0].getType().isF32() ? binary<FloatOp>(builder, operands)
                                       : binary<IntegerOp>(builder, operands);
}

template <arith::CmpFPredicate OnFloats, arith::CmpIPredicate OnIntegers>
static Value compare(ImplicitLocOpBuilder &builder, ValueRange operands) {
  if (operands[0].getType().isF32())
    return arith::CmpFOp::create(builder, OnFloats, operands[0], operands[1]);
  return arith::CmpIOp::create(builder, OnIntegers, operands[0], operands[1]);
}

/// From f32 to i32, or back.
template <typename Op>
static Value convert(ImplicitLocOpBuilder &builder, ValueRange operands) {
  Type result = operands[0].getType().isF32() ? Type(builder.getI32Type())
                                              : Type(builder.getF32Type());
  return Op::create(builder, result, operands[0]);
}

namespace {
enum Takes { F32 = 1, I32 = 2, Bool = 4 };

struct Row {
  Operator op;
  std::string_view name;
  unsigned arity;
  int takes;
  Value (*create)(ImplicitLocOpBuilder &, ValueRange);
};

using namespace arith;
using namespace math;
using enum Operator;
using enum CmpFPredicate;
using enum CmpIPredicate;

constexpr Row rows[] = {
    {Add, "add", 2, F32 | I32, numeric<AddFOp, AddIOp>},
    {Sub, "sub", 2, F32 | I32, numeric<SubFOp, SubIOp>},
    {Equal, "equal", 2, F32 | I32, compare<OEQ, eq>},
    {NotEqual, "not_equal", 2, F32 | I32, compare<UNE, ne>},
    {Less, "less", 2, F32 | I32, compare<OLT, slt>},
    {LessEqual, "less_equal", 2, F32 | I32, compare<OLE, sle>},
    {Greater, "greater", 2, F32 | I32, compare<OGT, sgt>},
    {GreaterEqual, "greater_equal", 2, F32 | I32, compare<OGE, sge>},
    {Mul, "mul", 2, F32, binary<MulFOp>},
    {Div, "div", 2, F32, binary<DivFOp>},
    {Fma, "fma", 3, F32, ternary<FmaOp>},
    {Neg, "neg", 1, F32, unary<NegFOp>},
    {Abs, "abs", 1, F32, unary<AbsFOp>},
    {CopySign, "copysign", 2, F32, binary<CopySignOp>},
    {Min, "min", 2, F32, binary<MinimumFOp>},
    {Max, "max", 2, F32, binary<MaximumFOp>},
    {MinNum, "minnum", 2, F32, binary<MinNumFOp>},
    {MaxNum, "maxnum", 2, F32, binary<MaxNumFOp>},
    {RoundToBf16, "round_to_bf16", 1, F32, unary<lw::RoundOp>},
    {And, "and", 2, I32 | Bool, binary<AndIOp>},
    {Or, "or", 2, I32 | Bool, binary<OrIOp>},
    {Xor, "xor", 2, I32 | Bool, binary<XOrIOp>},
    {ShiftLeft, "shift_left", 2, I32, binary<ShLIOp>},
    {ShiftRight, "shift_right", 2, I32, binary<ShRUIOp>},
    {ShiftRightSigned, "shift_right_signed", 2, I32, binary<ShRSIOp>},
    {Bitcast, "bitcast", 1, F32 | I32, convert<BitcastOp>},
    {ToFloat, "to_float", 1, I32, convert<SIToFPOp>},
    {ToInt, "to_int", 1, F32, convert<FPToSIOp>},
    {Select, "select", 3, F32 | I32 | Bool, ternary<arith::SelectOp>},
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  {Name, name, arity, F32, function<Op, arity>},
#include "lanewise/ir/Functions.def"
};

constexpr auto infos = [] {
  std::array<OperatorInfo, std::size(rows)> all{};
  for (const Row &row : rows)
    all[static_cast<size_t>(row.op)] = {row.op,
                                        row.name,
                                        row.arity,
                                        (row.takes & F32) != 0,
                                        (row.takes & I32) != 0,
                                        (row.takes & Bool) != 0};
  return all;
}();

static_assert(std::ranges::none_of(infos, &std::string_view::empty,
                                   &OperatorInfo::name),
              "two operators have one number");
} // namespace

std::span<const OperatorInfo> lanewise::allOperators() { return infos; }

Value lanewise::createOperator(ImplicitLocOpBuilder &builder, Operator op,
                               ValueRange operands) {
  return std::ranges::find(rows, op, &Row::op)->create(builder, operands);
}
