#include "ir/Derivatives.h"

#include "lanewise/ir/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;
using namespace std::numbers;

namespace {
/// Formulas nest these freely: canonical order runs after differentiation.
class Formulas {
public:
  explicit Formulas(ImplicitLocOpBuilder &builder) : builder(builder) {}

  Value derivativeOf(Operation *op);

private:
  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return Op::create(builder, operands...);
  }
  Value constant(double value) {
    return make<arith::ConstantOp>(builder.getF32FloatAttr(value));
  }
  Value mul(Value a, Value b) { return make<arith::MulFOp>(a, b); }
  Value mul(double a, Value b) { return mul(constant(a), b); }
  Value add(Value a, Value b) { return make<arith::AddFOp>(a, b); }
  Value add(double a, Value b) { return add(constant(a), b); }
  Value sigmoid(Value x) { return make<SigmoidOp>(x); }
  Value complement(Value x) { return sigmoid(make<arith::NegFOp>(x)); }

  /// Past `limit` the derivative is constant, but its terms would overflow.
  Value clamp(Value x, double limit) {
    return make<arith::MinimumFOp>(make<arith::MaximumFOp>(x, constant(-limit)),
                                   constant(limit));
  }
  /// s(x) s(-x). The usual s (1 - s) is zero as soon as s rounds to 1.
  Value sigmoidSlope(Value x) { return mul(sigmoid(x), complement(x)); }
  /// exp(-scale x^2)
  Value gaussian(double scale, Value x) {
    return make<math::ExpOp>(mul(-scale, mul(x, x)));
  }
  /// The derivative of x s(u), given x u'(x).
  Value gatedSlope(Value u, Value xTimesSlope) {
    return mul(sigmoid(u), add(1, mul(xTimesSlope, complement(u))));
  }
  Value geluSlope(Value x) {
    Value cumulative = mul(0.5, make<math::ErfcOp>(mul(-1 / sqrt2, x)));
    return add(cumulative, mul(mul(inv_sqrtpi / sqrt2, x), gaussian(0.5, x)));
  }
  /// The tanh form is x s(u), with u = linear x + cubic x^3.
  Value geluTanhSlope(Value x) {
    constexpr double linear = 2 * sqrt2 * inv_sqrtpi, cubic = 0.044715 * linear;
    Value square = mul(x, x);
    return gatedSlope(mul(x, add(linear, mul(cubic, square))),
                      mul(x, add(linear, mul(3 * cubic, square))));
  }

  ImplicitLocOpBuilder &builder;
};
} // namespace

Value Formulas::derivativeOf(Operation *op) {
  Value x = op->getOperand(0), y = op->getResult(0);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return y; })
      .Case([&](math::Exp2Op) { return mul(ln2, y); })
      .Case([&](math::ExpM1Op) { return make<math::ExpOp>(x); })
      .Case([&](math::LogOp) { return make<RcpOp>(x); })
      .Case([&](math::Log1pOp) { return make<RcpOp>(add(1, x)); })
      .Case([&](math::TanhOp) { return mul(4, sigmoidSlope(mul(2, x))); })
      .Case([&](math::ErfOp) { return mul(2 * inv_sqrtpi, gaussian(1, x)); })
      .Case([&](math::ErfcOp) { return mul(-2 * inv_sqrtpi, gaussian(1, x)); })
      .Case([&](math::SqrtOp) { return mul(0.5, make<math::RsqrtOp>(x)); })
      .Case([&](math::RsqrtOp) { return mul(mul(-0.5, y), mul(y, y)); })
      .Case([&](RcpOp) { return make<arith::NegFOp>(mul(y, y)); })
      .Case([&](SigmoidOp) { return sigmoidSlope(x); })
      .Case([&](SoftplusOp) { return sigmoid(x); })
      .Case([&](SiluOp) { return gatedSlope(x, clamp(x, 128)); })
      .Case([&](GeluOp) { return geluSlope(clamp(x, 16)); })
      .Case([&](GeluTanhOp) { return geluTanhSlope(clamp(x, 12)); })
      .Default([](Operation *) { return Value(); });
}

Value lw::buildDerivative(ImplicitLocOpBuilder &builder, Operation *op) {
  return Formulas(builder).derivativeOf(op);
}
