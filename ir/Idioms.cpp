//   1 / (1 + exp(-x))                          -> sigmoid(x)
//   x / (1 + exp(-x)), x * sigmoid(x)          -> silu(x)
//   x / 2 * (1 + erf(x / sqrt(2)))             -> gelu(x)
//   x / 2 * (1 + tanh(c * (x + 0.044715 x^3))) -> gelu_tanh(x)

#include "ir/Idioms.h"

#include "ir/FunctionFacts.h"
#include "lanewise/ir/Passes.h"
#include "mlir/IR/Matchers.h"

#include <array>
#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

static bool isConstant(Value value, double expected) {
  FloatAttr constant;
  return matchPattern(value, m_Constant(&constant)) &&
         constant.getValueAsDouble() == expected;
}

Value lw::skipLooseRoundings(Value value) {
  while (value && value.getDefiningOp()->hasAttr(looseAttrName))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

template <typename Op>
static Op definedBy(Value value) {
  return value ? skipLooseRoundings(value).getDefiningOp<Op>() : Op();
}

static bool isSame(Value a, Value b) {
  return skipLooseRoundings(a) == skipLooseRoundings(b);
}

// Each of these gives x, or null. They take null too, so that they nest.

/// Op(x).
template <typename Op>
static Value matchCall(Value value) {
  Op op = definedBy<Op>(value);
  return op ? op.getOperand() : Value();
}

/// x Op constant, or the reverse if that is the same.
template <typename Op>
static Value matchWith(double constant, Value value) {
  Op op = definedBy<Op>(value);
  if (!op)
    return {};
  if (isConstant(op.getRhs(), constant))
    return op.getLhs();
  return Op::template hasTrait<OpTrait::IsCommutative>() &&
                 isConstant(op.getLhs(), constant)
             ? op.getRhs()
             : Value();
}

static Value matchOnePlus(Value value) {
  return matchWith<arith::AddFOp>(1, value);
}

static Value matchHalf(Value value) {
  Value x = matchWith<arith::MulFOp>(0.5, value);
  return x ? x : matchWith<arith::DivFOp>(2, value);
}

static Value matchNegation(Value value) {
  if (Value x = matchCall<arith::NegFOp>(value))
    return x;
  if (auto difference = definedBy<arith::SubFOp>(value))
    return isConstant(difference.getLhs(), 0) ? difference.getRhs() : Value();
  return matchWith<arith::MulFOp>(-1, value);
}

/// Coefficients, constant term first.
using Cubic = std::array<double, 4>;

static std::optional<Cubic> multiply(const Cubic &a, const Cubic &b) {
  Cubic product = {};
  for (size_t i : llvm::seq(a.size())) {
    for (size_t j : llvm::seq(b.size())) {
      if (i + j < product.size())
        product[i + j] += a[i] * b[j];
      else if (a[i] * b[j] != 0)
        return std::nullopt;
    }
  }
  return product;
}

/// `value` as a polynomial in `x`, however it is bracketed.
static std::optional<Cubic> matchCubic(Value value, Value x, int depth = 6) {
  if (isSame(value, x))
    return Cubic{0, 1};
  if (FloatAttr constant; matchPattern(value, m_Constant(&constant)))
    return Cubic{constant.getValueAsDouble()};
  if (Value base = matchWith<math::PowFOp>(2, value); isSame(base, x))
    return Cubic{0, 0, 1};
  if (Value base = matchWith<math::PowFOp>(3, value); isSame(base, x))
    return Cubic{0, 0, 0, 1};
  Operation *op = skipLooseRoundings(value).getDefiningOp();
  if (depth == 0 || !isa<arith::AddFOp, arith::MulFOp, arith::DivFOp, RcpOp,
                         math::SqrtOp, math::RsqrtOp>(op))
    return std::nullopt;
  std::optional<Cubic> a = op->getNumOperands() == 1
                               ? Cubic{1}
                               : matchCubic(op->getOperand(0), x, depth - 1);
  std::optional<Cubic> b = matchCubic(op->getOperands().back(), x, depth - 1);
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::MulFOp>(op))
    return multiply(*a, *b);
  if (isa<arith::AddFOp>(op)) {
    llvm::transform(llvm::seq(a->size()), a->begin(),
                    [&](size_t i) { return (*a)[i] + (*b)[i]; });
    return a;
  }
  double c = b->front();
  if (*b != Cubic{c} || c == 0)
    return std::nullopt;
  c = isa<math::SqrtOp, math::RsqrtOp>(op) ? std::sqrt(c) : c;
  return multiply(*a, {isa<math::SqrtOp>(op) ? c : 1 / c});
}

namespace {
struct Raiser {
  bool isCubic(Value value, Value x, const Cubic &expected) const;
  Value raiseGelu(Value x, Value curve);
  Value raiseProduct(Value a, Value b, bool isHalved);
  Value raiseQuotient(Operation *op);

  ImplicitLocOpBuilder builder;
  double constantError;
};
} // namespace

/// Whether `value` is that polynomial of x, as nearly as its constants can be.
bool Raiser::isCubic(Value value, Value x, const Cubic &expected) const {
  std::optional<Cubic> found = value ? matchCubic(value, x) : std::nullopt;
  return found && llvm::all_of_zip(*found, expected, [&](double a, double b) {
           return std::abs(a - b) <= std::max(constantError, 0x1p-22) * b;
         });
}

/// x * (1 + curve) / 2.
Value Raiser::raiseGelu(Value x, Value curve) {
  if (!x)
    return {};
  if (isCubic(matchCall<math::ErfOp>(curve), x, {0, 1 / std::numbers::sqrt2}))
    return GeluOp::create(builder, x);
  if (isCubic(matchCall<math::TanhOp>(curve), x,
              {0, geluLinear / 2, 0, geluCubic / 2}))
    return GeluTanhOp::create(builder, x);
  return {};
}

/// a * b, which is halved afterwards if `isHalved`.
Value Raiser::raiseProduct(Value a, Value b, bool isHalved) {
  if (isHalved)
    return raiseGelu(a, matchOnePlus(b));
  if (isSame(matchCall<SigmoidOp>(b), a))
    return SiluOp::create(builder, a);
  if (Value curve = matchOnePlus(b))
    return raiseGelu(matchHalf(a), curve);
  if (Value curve = matchOnePlus(matchHalf(b)))
    return raiseGelu(a, curve);
  return raiseGelu(a, matchHalf(matchWith<arith::AddFOp>(0.5, b)));
}

Value Raiser::raiseQuotient(Operation *op) {
  auto quotient = dyn_cast<arith::DivFOp>(op);
  Value denominator = isa<math::PowFOp>(op)
                          ? matchWith<math::PowFOp>(-1, op->getResult(0))
                          : op->getOperands().back();
  Value x = matchNegation(matchCall<math::ExpOp>(matchOnePlus(denominator)));
  if (!x)
    return {};
  if (!quotient || isConstant(quotient.getLhs(), 1))
    return SigmoidOp::create(builder, x);
  return isSame(quotient.getLhs(), x) ? SiluOp::create(builder, x) : Value();
}

Value lw::recogniseFunction(Operation *op, double constantError) {
  if (!isa<arith::MulFOp, arith::DivFOp, RcpOp, math::PowFOp>(op))
    return {};
  Raiser raiser = {{op->getLoc(), op}, constantError};
  Value doubled = matchHalf(op->getResult(0));
  auto product = definedBy<arith::MulFOp>(doubled ? doubled : op->getResult(0));
  if (!product)
    return isa<arith::MulFOp>(op) ? Value() : raiser.raiseQuotient(op);
  Value a = product.getLhs(), b = product.getRhs();
  Value raised = raiser.raiseProduct(a, b, product != op);
  return raised ? raised : raiser.raiseProduct(b, a, product != op);
}

void lw::recogniseFunctions(KernelOp kernel, double constantError) {
  canonicalizeOrder(kernel);
  for (Operation &op : *kernel.getBody())
    if (Value whole = recogniseFunction(&op, constantError))
      op.getResult(0).replaceAllUsesWith(whole);
  canonicalizeOrder(kernel);
}

Value lw::matchTiedExtremum(Value value) {
  auto select = value.getDefiningOp<arith::SelectOp>();
  if (!select)
    return {};
  auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
  auto sum = select.getTrueValue().getDefiningOp<arith::AddFOp>();
  Operation *extremum = select.getFalseValue().getDefiningOp();
  if (!test || test.getPredicate() != arith::CmpFPredicate::OEQ || !sum ||
      !isa<arith::MaximumFOp, arith::MinimumFOp>(extremum))
    return {};
  for (auto [operand, compared, half] : llvm::zip_equal(
           extremum->getOperands(), test->getOperands(), sum->getOperands()))
    if (operand != compared || operand != matchWith<arith::DivFOp>(2, half))
      return {};
  return select.getFalseValue();
}

Value lw::recogniseCancellation(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp>(op))
    return {};
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (unsigned index : {0, 1}) {
    // The sum is offset + factor * term.
    auto signOf = [&](unsigned operand) {
      return isa<arith::SubFOp>(op) && operand == 1 ? -1 : 1;
    };
    FloatAttr constant;
    if (!matchPattern(op->getOperand(1 - index), m_Constant(&constant)))
      continue;
    double offset = signOf(1 - index) * constant.getValueAsDouble();
    double factor = signOf(index);
    Value term = op->getOperand(index);
    if (auto multiple = term.getDefiningOp<arith::MulFOp>();
        multiple && term.hasOneUse() &&
        matchPattern(multiple.getRhs(), m_Constant(&constant))) {
      factor *= constant.getValueAsDouble();
      term = multiple.getLhs();
    }
    if (!term.hasOneUse() || !std::isnormal(float(offset)))
      continue;
    if (Value x = matchCall<math::ExpOp>(term); x && factor == -offset)
      return (factor * call<math::ExpM1Op>({&builder, x})).value;
    if (Symbolic x = {&builder, matchCall<math::ErfOp>(term)};
        x.value && std::abs(factor) == std::abs(offset))
      return (offset * call<math::ErfcOp>(factor == offset ? -x : x)).value;
  }
  return {};
}

std::optional<GatedProduct> lw::matchGatedProduct(arith::MulFOp product) {
  for (unsigned index : {0, 1}) {
    Value x = product.getOperand(index), gate = product.getOperand(1 - index);
    Value inSigmoid = matchCall<SigmoidOp>(gate);
    Value argument = inSigmoid
                         ? inSigmoid
                         : matchCall<SoftplusOp>(matchCall<math::TanhOp>(gate));
    Curve curve = inSigmoid ? Curve::Silu : Curve::Mish;
    if (argument == x)
      return GatedProduct{curve, x, argument};
    if (auto multiple = definedBy<arith::MulFOp>(argument);
        multiple && llvm::is_contained(multiple.getOperands(), x))
      return GatedProduct{curve, x, argument,
                          multiple.getOperand(multiple.getLhs() == x)};
  }
  return std::nullopt;
}
