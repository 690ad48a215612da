// accuracy=fast on the SFPU: straight lines in place of curves.

#include "lowering/recipes/SfpuPowers.h"

using namespace mlir;

namespace lanewise::recipes::sfpu {

/// A code's s * m alone joins the powers of two with straight lines.
Value fastPowerOfTwo(RecipeBuilder &e, Value x, double scale) {
  constexpr Coding coding = {2};
  Value code = e.fma(x, float(scale * coding.step()),
                     float(coding.origin(Coding::log2OfCubic)));
  return e.onBits<arith::ShLIOp>(
      e.atMost(e.atLeast(code, coding.base),
               coding.origin(Coding::log2OfCubic + 128)),
      8U);
}

Value fastExponential(RecipeBuilder &e, Value x) {
  return fastPowerOfTwo(e, x, std::numbers::log2e);
}

Value fastBinaryExponential(RecipeBuilder &e, Value x) {
  return fastPowerOfTwo(e, x, 1);
}

/// sigmoid(2 * scale * x). The lines meet at the joints, so it is monotonic.
static Value lookUpSigmoid(RecipeBuilder &e, Value x, float scale) {
  static constexpr std::array<float, 3> slopes = {0.40625, 0.09375, 0};
  static constexpr std::array<float, 3> intercepts = {0, 0.3125, 0.5};
  Value scaled = e.mul(x, scale);
  // The last slope, 0, would turn an infinity into NaN. The float before a
  // positive one is finite.
  if (e.rangeOf(x).mayBeInfinite())
    scaled = e.copySign(e.value(e.onBits<arith::SubIOp>(
                            e.fma(e.abs(x), scale, smallestNormal), 1U)),
                        x);
  return e.add(e.applyWith<lw::LookupOp>(scaled, ArrayRef<float>(slopes),
                                         ArrayRef<float>(intercepts)),
               0.5F);
}

Value fastSigmoid(RecipeBuilder &e, Value x) {
  return lookUpSigmoid(e, x, 0.5);
}

Value fastSilu(RecipeBuilder &e, Value x) {
  return gated(e, x, fastSigmoid(e, x));
}

/// x * sigmoid(1.702 x).
Value fastGelu(RecipeBuilder &e, Value x) {
  return gated(e, x, lookUpSigmoid(e, x, 0.8515625));
}

Value fastTanh(RecipeBuilder &e, Value x) {
  static constexpr std::array<float, 6> slopes = {0.9375,   0.609375, 0.28125,
                                                  0.109375, 0.03125,  0};
  static constexpr std::array<float, 6> intercepts = {
      0, 0.1640625, 0.4921875, 0.75, 0.90625, 1};
  bool hasSign = e.rangeOf(x).lo < 0;
  Value a =
      e.rangeOf(x).mayBeInfinite() ? e.atMost(hasSign ? e.abs(x) : x, 4) : x;
  Value y = e.applyWith<lw::LookupOp>(a, ArrayRef<float>(slopes),
                                      ArrayRef<float>(intercepts));
  return hasSign ? e.copySign(y, x) : y;
}

} // namespace lanewise::recipes::sfpu
