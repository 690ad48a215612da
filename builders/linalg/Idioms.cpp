#include "builders/linalg/Idioms.h"

#include "mlir/IR/Matchers.h"

#include <array>
#include <numbers>

using namespace mlir;
using namespace lanewise;

static std::optional<double> constantOf(Value value) {
  FloatAttr constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return std::nullopt;
  return constant.getValueAsDouble();
}

/// The other operand, if `value` is a commutative `Op` with `constant`.
template <typename Op>
static Value matchWith(double constant, Value value) {
  auto op = value.getDefiningOp<Op>();
  if (op && constantOf(op.getLhs()) == constant)
    return op.getRhs();
  return op && constantOf(op.getRhs()) == constant ? op.getLhs() : Value();
}

/// x, if `value` is 1 + Op(x).
template <typename Op>
static Value matchOnePlus(Value value) {
  Value term = matchWith<arith::AddFOp>(1, value);
  auto op = term ? term.getDefiningOp<Op>() : Op();
  return op ? op.getOperand() : Value();
}

/// x, if `value` is -x.
static Value matchNegation(Value value) {
  if (auto negation = value.getDefiningOp<arith::NegFOp>())
    return negation.getOperand();
  if (auto difference = value.getDefiningOp<arith::SubFOp>())
    return constantOf(difference.getLhs()) == 0 ? difference.getRhs() : Value();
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
  if (value == x)
    return Cubic{0, 1};
  if (std::optional<double> constant = constantOf(value))
    return Cubic{*constant};
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !isa<arith::AddFOp, arith::MulFOp, arith::DivFOp>(op))
    return std::nullopt;
  std::optional<Cubic> a = matchCubic(op->getOperand(0), x, depth - 1);
  std::optional<Cubic> b = matchCubic(op->getOperand(1), x, depth - 1);
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::MulFOp>(op))
    return multiply(*a, *b);
  if (isa<arith::DivFOp>(op))
    return constantOf(op->getOperand(1)).value_or(0) != 0
               ? multiply(*a, {1 / b->front()})
               : std::nullopt;
  llvm::transform(llvm::seq(a->size()), a->begin(),
                  [&](size_t i) { return (*a)[i] + (*b)[i]; });
  return a;
}

/// Whether `sum` is 1 + Op(`argument` of x), as nearly as f32 constants can.
template <typename Op>
static bool isOnePlus(Value sum, Value x, const Cubic &argument) {
  Value operand = matchOnePlus<Op>(sum);
  std::optional<Cubic> found = operand ? matchCubic(operand, x) : std::nullopt;
  return found && llvm::all_of_zip(*found, argument, [](double a, double b) {
           return std::abs(a - b) <= 0x1p-22 * b;
         });
}

/// 0.5 * x * sum, in any order, where `product` holds two of the factors.
static Value raiseGelu(ImplicitLocOpBuilder &builder, Value factor,
                       Value product) {
  auto inner = product.getDefiningOp<arith::MulFOp>();
  if (!inner)
    return {};
  SmallVector<Value> factors = {factor, inner.getLhs(), inner.getRhs()};
  llvm::erase_if(factors, [](Value value) { return constantOf(value) == 0.5; });
  if (factors.size() != 2)
    return {};
  constexpr double scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  for (int first : {0, 1}) {
    Value x = factors[first], sum = factors[1 - first];
    if (isOnePlus<math::ErfOp>(sum, x, {0, 1 / std::numbers::sqrt2}))
      return lw::GeluOp::create(builder, x);
    if (isOnePlus<math::TanhOp>(sum, x, {0, scale, 0, scale * 0.044715}))
      return lw::GeluTanhOp::create(builder, x);
  }
  return {};
}

static Value raiseProduct(ImplicitLocOpBuilder &builder, Value a, Value b) {
  auto sigmoid = b.getDefiningOp<lw::SigmoidOp>();
  return sigmoid && sigmoid.getOperand() == a ? lw::SiluOp::create(builder, a)
                                              : raiseGelu(builder, a, b);
}

static Value raiseQuotient(ImplicitLocOpBuilder &builder, Value a, Value b) {
  Value exponent = matchOnePlus<math::ExpOp>(b);
  Value x = exponent ? matchNegation(exponent) : Value();
  if (x == a)
    return lw::SiluOp::create(builder, x);
  if (constantOf(a) != 1)
    return {};
  if (x)
    return lw::SigmoidOp::create(builder, x);
  return lw::RcpOp::create(builder, b);
}

void importer::raiseIdioms(lw::KernelOp kernel) {
  for (Operation &op : *kernel.getBody()) {
    if (!isa<arith::MulFOp, arith::DivFOp>(op))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    Value a = op.getOperand(0), b = op.getOperand(1);
    Value raised = isa<arith::DivFOp>(op) ? raiseQuotient(builder, a, b)
                                          : raiseProduct(builder, a, b);
    if (!raised && isa<arith::MulFOp>(op))
      raised = raiseProduct(builder, b, a);
    if (raised)
      op.getResult(0).replaceAllUsesWith(raised);
  }
}
