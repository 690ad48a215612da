// One table says what each operator takes, and which op it becomes.

#include "builders/OperatorOps.h"
#include "lanewise/ir/Dialect.h"

using namespace mlir;
using namespace lanewise;
using Emitter = ImplicitLocOpBuilder;

template <typename Op>
static Value unary(Emitter &emitter, ValueRange operands) {
  return Op::create(emitter, operands[0]);
}

template <typename Op>
static Value binary(Emitter &emitter, ValueRange operands) {
  return Op::create(emitter, operands[0], operands[1]);
}

template <typename Op>
static Value ternary(Emitter &emitter, ValueRange operands) {
  return Op::create(emitter, operands[0], operands[1], operands[2]);
}

template <typename FloatOp, typename IntegerOp>
static Value numeric(Emitter &emitter, ValueRange operands) {
  return operands[0].getType().isF32() ? binary<FloatOp>(emitter, operands)
                                       : binary<IntegerOp>(emitter, operands);
}

template <arith::CmpFPredicate OnFloats, arith::CmpIPredicate OnIntegers>
static Value compare(Emitter &emitter, ValueRange operands) {
  if (operands[0].getType().isF32())
    return arith::CmpFOp::create(emitter, OnFloats, operands[0], operands[1]);
  return arith::CmpIOp::create(emitter, OnIntegers, operands[0], operands[1]);
}

/// From f32 to i32, or back.
template <typename Op>
static Value convert(Emitter &emitter, ValueRange operands) {
  Type result = operands[0].getType().isF32() ? Type(emitter.getI32Type())
                                              : Type(emitter.getF32Type());
  return Op::create(emitter, result, operands[0]);
}

namespace {
enum Takes { F32 = 1, I32 = 2, Bool = 4 };

struct Row {
  Operator op;
  std::string_view name;
  unsigned arity;
  int takes;
  Value (*create)(Emitter &, ValueRange);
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
    {Rcp, "rcp", 1, F32, unary<lw::RcpOp>},
    {Sqrt, "sqrt", 1, F32, unary<SqrtOp>},
    {Rsqrt, "rsqrt", 1, F32, unary<RsqrtOp>},
    {Exp, "exp", 1, F32, unary<ExpOp>},
    {Exp2, "exp2", 1, F32, unary<Exp2Op>},
    {Expm1, "expm1", 1, F32, unary<ExpM1Op>},
    {Log, "log", 1, F32, unary<LogOp>},
    {Log1p, "log1p", 1, F32, unary<Log1pOp>},
    {Tanh, "tanh", 1, F32, unary<TanhOp>},
    {Erf, "erf", 1, F32, unary<ErfOp>},
    {Erfc, "erfc", 1, F32, unary<ErfcOp>},
    {Sigmoid, "sigmoid", 1, F32, unary<lw::SigmoidOp>},
    {Silu, "silu", 1, F32, unary<lw::SiluOp>},
    {Gelu, "gelu", 1, F32, unary<lw::GeluOp>},
    {GeluTanh, "gelu_tanh", 1, F32, unary<lw::GeluTanhOp>},
    {Softplus, "softplus", 1, F32, unary<lw::SoftplusOp>},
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

static_assert(std::ranges::is_sorted(rows, {}, &Row::op) &&
              std::size(rows) == static_cast<size_t>(Select) + 1);
} // namespace

std::span<const OperatorInfo> lanewise::allOperators() { return infos; }

Value lanewise::createOperator(Emitter &builder, Operator op,
                               ValueRange operands) {
  return rows[static_cast<size_t>(op)].create(builder, operands);
}
