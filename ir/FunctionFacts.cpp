// One `factsOf` for each function. Ranges are computed with basic operations
// only, so that they do not depend on the host's libm.

#include "ir/FunctionFacts.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;
using namespace std::numbers;

/// A function from `lowest` to `highest` whose result has the sign of x.
static FloatRange withSignOf(FloatRange x, float lowest, float highest) {
  return {x.lo < 0 ? lowest : 0, x.hi > 0 ? highest : 0, x.nan};
}

//===----------------------------------------------------------------------===//
// Reciprocals and roots
//===----------------------------------------------------------------------===//

static FloatRange reciprocal(FloatRange x) {
  return approximately(FloatRange::of(1) / x);
}

static FloatRange squareRoot(FloatRange x) {
  return approximately(FloatRange::between(
      std::sqrt(std::max(x.lo, 0.0F)), std::sqrt(std::max(x.hi, 0.0F)),
      propagateNaN(x.nan, x.nan, /*invalid=*/x.lo < 0)));
}

static FunctionFacts factsOf(RcpOp) {
  return {.range = reciprocal,
          .slopes = {[](Symbolic x) {
            Symbolic y = call<RcpOp>(x);
            return -(y * y);
          }},
          .dampsErrors = true};
}

static FunctionFacts factsOf(math::SqrtOp) {
  return {.range = squareRoot,
          .slopes = {[](Symbolic x) { return 0.5 * call<math::RsqrtOp>(x); }},
          .dampsErrors = true};
}

static FunctionFacts factsOf(math::RsqrtOp) {
  return {.range = [](FloatRange x) { return reciprocal(squareRoot(x)); },
          .slopes = {[](Symbolic x) {
            Symbolic y = call<math::RsqrtOp>(x);
            return -0.5 * y * (y * y);
          }},
          .dampsErrors = true};
}

//===----------------------------------------------------------------------===//
// Exponentials and logarithms
//===----------------------------------------------------------------------===//

/// 2^(scale * x).
static FloatRange powerOfTwo(FloatRange x, double scale) {
  auto power = [](double exponent) {
    return std::ldexp(1.0,
                      static_cast<int>(std::clamp(exponent, -200.0, 200.0)));
  };
  return approximately(FloatRange::between(
      power(std::floor(x.lo * scale)), power(std::ceil(x.hi * scale)), x.nan));
}

static FloatRange logarithm(FloatRange x) {
  return {x.lo > 0 ? -104 : -infinity, x.hi < infinity ? 89 : infinity,
          propagateNaN(x.nan, x.nan, /*invalid=*/x.lo < 0)};
}

static FunctionFacts factsOf(math::ExpOp) {
  return {.range = [](FloatRange x) { return powerOfTwo(x, log2e); },
          .slopes = {call<math::ExpOp>}};
}

static FunctionFacts factsOf(math::Exp2Op) {
  return {.range = [](FloatRange x) { return powerOfTwo(x, 1); },
          .slopes = {[](Symbolic x) { return ln2 * call<math::Exp2Op>(x); }}};
}

static FunctionFacts factsOf(math::ExpM1Op) {
  auto range = [](FloatRange x) {
    return withSignOf(x, -1, powerOfTwo(x, log2e).hi);
  };
  return {.range = range, .slopes = {call<math::ExpOp>}};
}

static FunctionFacts factsOf(math::LogOp) {
  return {.range = logarithm, .slopes = {call<RcpOp>}};
}

static FunctionFacts factsOf(math::Log1pOp) {
  return {
      .range = [](FloatRange x) { return logarithm(x + FloatRange::of(1)); },
      .slopes = {[](Symbolic x) { return call<RcpOp>(1 + x); }},
      .dampsErrors = [](FloatRange x) { return x.lo >= 0; }};
}

/// Only an odd exponent keeps the sign of x, which may be that of a zero. The
/// recipes put a constant in the place of every NaN.
static FloatRange power(FloatRange x, FloatRange y) {
  bool mayBeOdd = y.lo != y.hi || std::abs(std::fmod(y.lo, 2.0F)) == 1;
  bool mayBeNaN = x.mayBeNaN() || y.mayBeNaN() || x.lo < 0;
  return {x.lo <= 0 && mayBeOdd ? -infinity : 0, infinity,
          mayBeNaN ? NaNKind::Moved : NaNKind::Never};
}

/// As in PyTorch, x^0 is flat in x, and 0^y is flat in y from y = 0 up.
static FunctionFacts factsOf(math::PowFOp) {
  using enum arith::CmpFPredicate;
  auto byBase = [](Symbolic x, Symbolic y) {
    return call<arith::SelectOp>(compare(y, OEQ, 0), x.constant(0),
                                 y * call<math::PowFOp>(x, -1 + y));
  };
  auto byExponent = [](Symbolic x, Symbolic y) {
    return call<arith::SelectOp>(
        call<arith::AndIOp>(compare(x, OEQ, 0), compare(y, OGE, 0)),
        x.constant(0), call<math::PowFOp>(x, y) * call<math::LogOp>(x));
  };
  return {.range = power, .slopes = {byBase, byExponent}, .keepsNaN = false};
}

static FunctionFacts factsOf(SoftplusOp) {
  auto range = [](FloatRange x) {
    return approximately(
        FloatRange::between(0, std::max(x.hi, 0.0F) + 1.0, x.nan));
  };
  return {.range = range, .slopes = {call<SigmoidOp>}};
}

//===----------------------------------------------------------------------===//
// S-shaped functions
//===----------------------------------------------------------------------===//

/// s(x) s(-x). The usual s (1 - s) is zero as soon as s rounds to 1.
static Symbolic sigmoidSlope(Symbolic x) {
  return call<SigmoidOp>(x) * call<SigmoidOp>(-x);
}

/// exp(-scale x^2).
static Symbolic gaussian(double scale, Symbolic x) {
  return call<math::ExpOp>(-scale * (x * x));
}

static FunctionFacts factsOf(SigmoidOp) {
  return {.range = [](FloatRange x) { return FloatRange{0, 1, x.nan}; },
          .slopes = {sigmoidSlope}};
}

static FunctionFacts factsOf(math::TanhOp) {
  return {.range = [](FloatRange x) { return withSignOf(x, -1, 1); },
          .slopes = {[](Symbolic x) { return 4 * sigmoidSlope(2 * x); }},
          .dampsErrors = true};
}

static FunctionFacts factsOf(math::ErfOp) {
  return {
      .range = [](FloatRange x) { return withSignOf(x, -1, 1); },
      .slopes = {[](Symbolic x) { return 2 * inv_sqrtpi * gaussian(1, x); }},
      .dampsErrors = true};
}

static FunctionFacts factsOf(math::ErfcOp) {
  return {
      .range = [](FloatRange x) { return FloatRange{0, 2, x.nan}; },
      .slopes = {[](Symbolic x) { return -2 * inv_sqrtpi * gaussian(1, x); }}};
}

//===----------------------------------------------------------------------===//
// x times an S-shaped function
//===----------------------------------------------------------------------===//

static FloatRange gatedRange(FloatRange x) {
  return approximately(withSignOf(x, -0.5, x.hi));
}

/// Past `limit` the derivative is constant, but its terms would overflow.
static Symbolic clamp(Symbolic x, double limit) {
  return call<arith::MinimumFOp>(call<arith::MaximumFOp>(x, x.constant(-limit)),
                                 x.constant(limit));
}

/// The derivative of x s(u), given x u'(x).
static Symbolic gatedSlope(Symbolic u, Symbolic xTimesSlope) {
  return call<SigmoidOp>(u) * (1 + xTimesSlope * call<SigmoidOp>(-u));
}

static FunctionFacts factsOf(SiluOp) {
  return {.range = gatedRange,
          .slopes = {[](Symbolic x) { return gatedSlope(x, clamp(x, 128)); }}};
}

static FunctionFacts factsOf(GeluOp) {
  auto slope = [](Symbolic x) {
    x = clamp(x, 16);
    return 0.5 * call<math::ErfcOp>(-1 / sqrt2 * x) +
           inv_sqrtpi / sqrt2 * x * gaussian(0.5, x);
  };
  return {.range = gatedRange, .slopes = {slope}};
}

static FunctionFacts factsOf(GeluTanhOp) {
  auto slope = [](Symbolic x) {
    x = clamp(x, 12);
    return gatedSlope(x * (geluLinear + geluCubic * (x * x)),
                      x * (geluLinear + 3 * geluCubic * (x * x)));
  };
  return {.range = gatedRange, .slopes = {slope}};
}

/// Mish, x tanh(softplus(x)), has no op of its own, but its slope has recipes.
static FunctionFacts factsOfMish() {
  auto slope = [](Symbolic x) {
    x = clamp(x, 128);
    Symbolic inner = call<SoftplusOp>(x);
    return call<math::TanhOp>(inner) +
           x * call<SigmoidOp>(x) * (4 * sigmoidSlope(2 * inner));
  };
  return {.range = gatedRange, .slopes = {slope}};
}

//===----------------------------------------------------------------------===//
// Waves and steps
//===----------------------------------------------------------------------===//

static FloatRange wave(FloatRange x) {
  bool mayBeFar = magnitude(x).hi > largestNearAngle;
  return {-1, 1, propagateNaN(x.nan, x.nan, /*invalid=*/mayBeFar)};
}

static FunctionFacts factsOf(math::SinOp) {
  return {.range = wave, .slopes = {call<math::CosOp>}};
}

static FunctionFacts factsOf(math::CosOp) {
  return {.range = wave,
          .slopes = {[](Symbolic x) { return -call<math::SinOp>(x); }}};
}

static FunctionFacts factsOf(math::FloorOp) {
  return {.range = [](FloatRange x) {
    return FloatRange{std::floor(x.lo),
                      x.hi > -smallestNormal && x.hi < 0 ? 0 : std::floor(x.hi),
                      x.nan};
  }};
}

static FunctionFacts factsOf(math::RoundEvenOp) {
  return {.range = [](FloatRange x) {
    return FloatRange{std::floor(x.lo), std::ceil(x.hi), x.nan};
  }};
}

/// A gradient passes through a cast unchanged.
static FunctionFacts factsOf(RoundToF16Op) {
  return {
      .range = [](FloatRange x) { return withSignOf(x, -infinity, infinity); },
      .slopes = {[](Symbolic x) { return x.constant(1); }}};
}

const FunctionFacts *lw::findFacts(Operation *op) {
  static const DenseMap<TypeID, FunctionFacts> all = {
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  {TypeID::get<Op>(), factsOf(Op())},
#include "lanewise/ir/Functions.def"
  };
  auto found = all.find(op->getName().getTypeID());
  return found == all.end() ? nullptr : &found->second;
}

const FunctionFacts &lw::factsOfCurve(Curve curve) {
  // In the order of the enum.
  static const FunctionFacts all[] = {
      factsOf(SigmoidOp()), factsOf(math::TanhOp()), factsOf(SiluOp()),
      factsOf(GeluOp()),    factsOf(GeluTanhOp()),   factsOfMish()};
  return all[static_cast<size_t>(curve)];
}
