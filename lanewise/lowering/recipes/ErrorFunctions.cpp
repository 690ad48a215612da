// erf, erfc and GELU to f32 accuracy, all from one polynomial for the tail:
// erfc(z) = e^(-z^2) * (1 - q) * P(q), with q = z / (z + sqrt(2)).

#include "lanewise/lowering/recipes/Formulas.h"

using namespace mlir;

namespace lanewise::recipes {

namespace {
struct Tail {
  Value q;
  Value oneMinusQ;
  /// e^(-z^2) * P(q).
  Value decay;
};
} // namespace

/// The tail at z, where z / sqrt(2) = a * ratio and z^2 = a^2 * squareScale.
static Tail tailOf(Emitter &e, Value a, float ratio, float squareScale) {
  Value b = e.mul(a, ratio);
  Value oneMinusQ = boundedReciprocal(e, e.add(b, 1.0F));
  Value q = e.mul(b, oneMinusQ);
  Value decay = e.mul(e.horner(q, coefficients::scaledErfc),
                      gaussian(e, a, -squareScale));
  return {q, oneMinusQ, decay};
}

/// erfc(|x|). At the clamp the exponential has just reached zero.
static Value erfcOfMagnitude(Emitter &e, Value x) {
  Tail tail = tailOf(e, e.atMost(e.abs(x), 9.34), std::numbers::sqrt2 / 2, 1);
  return e.mul(tail.oneMinusQ, tail.decay);
}

Value complementaryErrorFunction(Emitter &e, Value x) {
  Value y = erfcOfMagnitude(e, x);
  return e.select(e.hasSignBit(x), e.sub(2.0F, y), y);
}

Value errorFunction(Emitter &e, Value x) {
  Value a = e.abs(x);
  Value near = e.fma(a, e.horner(e.mul(a, a), coefficients::erfTail), a);
  Value far = e.sub(1.0F, erfcOfMagnitude(e, x));
  return e.copySign(e.select(e.less(a, 1.0F), near, far), x);
}

/// max(x, 0) - |x| / 2 * erfc(|x| / sqrt(2)), where |x| / 2 * (1 - q) is q.
Value gelu(Emitter &e, Value x) {
  Tail tail = tailOf(e, e.atMost(e.abs(x), 13.2), 0.5, 0.5);
  return e.copySign(e.fma(e.neg(tail.q), tail.decay, e.atLeast(x, 0)), x);
}

} // namespace lanewise::recipes
