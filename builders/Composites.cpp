// The builder's methods that are made of its operators.

#include "lanewise/builders/Builder.h"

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
