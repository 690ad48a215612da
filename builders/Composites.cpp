// The builder's methods that are made of its operators.

#include "lanewise/builders/Builder.h"

#include <cmath>
#include <numbers>

using namespace lanewise;
using std::numbers::log2e;

Value Builder::sigmoidViaExp2(Operand x, At at) {
  return rcp(add(1, exp2(mul(-log2e, x, at), at), at), at);
}

Value Builder::tanhViaExp2(Operand x, At at) {
  Value e = exp2(mul(2 * log2e, x, at), at);
  return mul(sub(e, 1, at), rcp(add(e, 1, at), at), at);
}

Value Builder::variance(Operand x, Scope scope, At at) {
  Value centred = sub(x, mean(x, scope, at), at);
  return mean(mul(centred, centred, at), scope, at);
}

/// Results do not depend on the shift, so it needs no gradient.
static Value findShift(Builder &b, Operand x, Scope scope, Builder::At at) {
  return b.detach(b.reduce(Combiner::Max, x, scope, at), at);
}

Value Builder::softmax(Operand x, Scope scope, At at) {
  Value power = exp(sub(x, findShift(*this, x, scope, at), at), at);
  return mul(power, rcp(sum(power, scope, at), at), at);
}

Value Builder::logSoftmax(Operand x, Scope scope, At at) {
  Value shifted = sub(x, findShift(*this, x, scope, at), at);
  return sub(shifted, log(sum(exp(shifted, at), scope, at), at), at);
}

Value Builder::logSumExp(Operand x, Scope scope, At at) {
  Value shift = findShift(*this, x, scope, at);
  Value rest = log(sum(exp(sub(x, shift, at), at), scope, at), at);
  // An infinite maximum is the result, though its shifted terms are NaN.
  return add(shift, select(equal(abs(shift, at), INFINITY, at), 0, rest, at),
             at);
}

/// x less the multiple of y that is nearest, or nearly so. Each step takes 19
/// bits of the quotient. That is few enough for an inexact division to find
/// them, and then a multiply-add leaves an exact rest.
static Value reduceByMultiples(Builder &b, Operand x, Operand y,
                               Builder::At at) {
  constexpr double step = 0x1p19;
  Operand rest = x;
  for (double scale : {step * step, step, 1.0}) {
    Value divisor = b.mul(y, scale, at);
    Value times = b.round(b.div(rest, divisor, at), at);
    if (scale > step)
      times = b.select(b.lessEqual(b.abs(times, at), step, at), times, NAN, at);
    // The divisor may be infinite, and 0 times that is NaN.
    rest = b.select(b.equal(times, 0, at), rest,
                    b.fma(b.neg(times, at), divisor, rest, at), at);
  }
  return rest.value;
}

/// Adds the size of y to the rest of x / y if that lacks the sign of `sign`.
static Value findRemainder(Builder &b, Operand x, Operand y, Operand sign,
                           Builder::At at) {
  Value rest = reduceByMultiples(b, x, y, at);
  Value unit = b.detach(b.copySign(1, sign, at), at);
  return b.select(b.less(b.mul(rest, unit, at), 0, at),
                  b.fma(b.abs(y, at), unit, rest, at), rest, at);
}

Value Builder::fmod(Operand x, Operand y, At at) {
  return findRemainder(*this, x, y, x, at);
}

Value Builder::remainder(Operand x, Operand y, At at) {
  return findRemainder(*this, x, y, y, at);
}

/// floor(p * (2^31 - 1)), the vendor's threshold, which f32 cannot hold. It is
/// p * 2^31 less p, and p only matters where p * 2^31 is a whole number.
static Value hardwareThreshold(Builder &b, Operand p, Builder::At at) {
  Value belowOne = b.less(p, 1, at);
  Value scaled = b.select(belowOne, b.mul(p, 0x1p31, at), 0, at);
  Value whole = b.toInt(scaled, at);
  Value borrows = b.bitAnd(b.equal(b.toFloat(whole, at), scaled, at),
                           b.greater(scaled, 0, at), at);
  Value floor =
      b.select(borrows, b.sub(whole, b.integer(1, at), at), whole, at);
  return b.select(belowOne, floor, b.integer(INT32_MAX, at), at);
}

Builder::Dropped Builder::dropout(Operand x, Operand p, Rng rng,
                                  uint32_t stream, At at) {
  Value bits = random(rng, stream, at);
  Value kept =
      rng == Rng::Hardware
          ? greater(bits, hardwareThreshold(*this, p, at), at)
          : greaterEqual(bits, toInt(add(mul(p, 65536, at), 0.5, at), at), at);
  Value scale = select(less(p, 1, at), div(1, sub(1, p, at), at), 0, at);
  return {select(kept, mul(x, scale, at), 0, at), kept};
}
