#include "lowering/recipes/SfpuPowers.h"

#include <bit>

using namespace mlir;

namespace lanewise::recipes::sfpu {

double log2Of(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  double ratio = (mantissa - 1) / (mantissa + 1), sum = 0;
  for (int power = 25; power > 0; power -= 2)
    sum = sum * ratio * ratio + 1.0 / power;
  return exponent + 2 * ratio * sum * std::numbers::log2e;
}

Window Window::between(double low, double high) {
  double radius = (high - low) / 2;
  return {radius, radius * shortened((high + low) / 2 / radius, 8)};
}

Value hornerWithGain(RecipeBuilder &e, Value x, ArrayRef<float> coefficients,
                     size_t shortCount) {
  SmallVector<float> scaled;
  for (auto [index, each] : llvm::enumerate(coefficients))
    scaled.push_back(index + shortCount < coefficients.size()
                         ? float(each * e.gain())
                         : shortened(each * e.gain()));
  return e.horner(x, scaled);
}

float shortened(double x, int bits) {
  uint32_t lastPlace = 1 << (24 - bits);
  return std::bit_cast<float>(
      (std::bit_cast<uint32_t>(float(x)) + lastPlace / 2) & -lastPlace);
}

/// With all 24 bits in use, no product with it is a round number, so none
/// cancels the addend exactly.
static float madeOdd(double x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(float(x)) | 1);
}

/// A constant factor of x is free, unless it would move the overflow: that
/// comes early if the product's exponent alone is too large.
static Argument absorbFactor(Argument t, Window window) {
  auto product = t.x.getDefiningOp<arith::MulFOp>();
  std::optional<float> factor =
      product ? constantOf(product.getRhs()) : std::nullopt;
  if (!factor || t.cubic != 0)
    return t;
  double size = std::abs(*factor * t.linear / window.radius);
  int exponent = 0;
  bool overflowsEarly =
      window.centre != 0 && std::frexp(size, &exponent) < 0.53;
  return size > 0x1p-24 && size < 0.5 && !overflowsEarly
             ? Argument{product.getLhs(), *factor * t.linear}
             : t;
}

Saturated::Saturated(RecipeBuilder &e, Argument t, Window window, float addend)
    : e(&e), window(window) {
  t = absorbFactor(t, window);
  double scale = 0x1p128 / window.radius;
  factor = madeOdd(t.linear * scale);
  Value slope = t.cubic == 0
                    ? e.value(factor)
                    : e.fma(e.mul(t.x, t.x), float(t.cubic * scale), factor);
  if (double shift = -window.centre * scale; shift != 0)
    addend = t.cubic == 0 ? float(shift) : madeOdd(shift);
  y = e.value(e.onBits<arith::AddIOp>(e.fma(t.x, slope, addend), ~0U));
}

Value Saturated::scaled(double slope, Value addend) const {
  return e->fma(y, unitOf(slope, window), addend);
}

Value Saturated::scaled(double slope, double intercept) const {
  return scaled(slope, e->value(float(intercept + slope * window.centre)));
}

/// Adding the shifter rounds t, and leaves k + 127 in the low bits.
Split::Split(RecipeBuilder &e, function_ref<Value(Value)> plus) {
  Value shifter = e.value(0x1.8p23F + 127);
  Value shifted = plus(shifter);
  fraction = plus(e.sub(shifter, shifted));
  power = e.value(e.onBits<arith::ShLIOp>(shifted, 23U));
}

Value Split::exactAt(RecipeBuilder &e, double root, double scale,
                     float addend) const {
  double u = root - std::round(root), exact = 1;
  for (int order = 12; order > 0; --order)
    exact = 1 + exact * u * std::numbers::ln2 / order;
  const auto &fit = coefficients::cubicPowerOfTwo;
  std::array terms = {0.0F, float(fit[1] * scale), shortened(fit[2] * scale),
                      shortened(fit[3] * scale)};
  terms[0] = exact * scale - u * (terms[1] + u * (terms[2] + u * terms[3]));
  return e.fma(e.horner(fraction, terms), power, addend);
}

Value unpack(RecipeBuilder &e, Value code) {
  return e.onBits<arith::ShLIOp>(code, 8U);
}

Value decode(RecipeBuilder &e, Value code, Float addend) {
  Value z = unpack(e, code);
  Value m = e.applyWith<lw::SetExponentOp>(z, 127);
  Value s = e.apply<lw::ClearMantissaOp>(z);
  return e.fma(z, e.fma(m, m, 6.0F), e.fma(s, 6.0F, addend));
}

Float carryNaN(RecipeBuilder &e, Value x, Value witness, Float y) {
  return e.mustKeepNaN(x) ? e.fma(witness, 0.0F, y) : y;
}

Value guessReciprocal(RecipeBuilder &e, Value d) {
  return e.onWormhole() ? e.value(e.onBits<arith::SubIOp>(0xffbc0000U, d))
                        : e.apply<lw::RcpEstimateOp>(d);
}

double vanishingExponent(const RecipeBuilder &e) {
  return e.onWormhole() ? 127.75 : 126.5;
}

/// A Newton step always falls short. This is the middle of Wormhole's error.
double newtonNumerator(const RecipeBuilder &e) {
  return e.onWormhole() ? -9 * 0.99978 : 1;
}

Value newtonFactor(RecipeBuilder &e, Value d, Value g) {
  return e.onWormhole() ? e.fma(d, g, 6.0F) : e.fma(e.neg(d), g, 2.0F);
}

Value negatedReciprocal(RecipeBuilder &e, Value d) {
  Value g = guessReciprocal(e, e.onWormhole() ? e.mul(d, 3.0F) : d);
  return e.onWormhole() ? e.mul(g, e.fma(d, g, 2.00022F))
                        : e.mul(e.neg(g), newtonFactor(e, d, g));
}

bool isPlainFactor(RecipeBuilder &e, Value x) {
  auto load = x.getDefiningOp<lw::LoadOp>();
  if (!load)
    return false;
  // Without NaN of its own, the result would not be rounded as if it had any.
  // Only a bf16's NaN is sure to outlast the subtraction in `finiteFactor`.
  return !e.rangeOf(x).mayBeInfinite() ||
         (e.rangeOf(x).nan == NaNKind::Moved &&
          llvm::any_of(load.getParentOp().getOps<lw::LoadOp>(),
                       [&](lw::LoadOp other) {
                         return !other->use_empty() &&
                                (other.getViewName() != load.getViewName() ||
                                 other.getPart() != load.getPart());
                       }));
}

Value finiteFactor(RecipeBuilder &e, Value x, Value isDeep) {
  assert(isPlainFactor(e, x) && "any other NaN could become an infinity");
  return e.rangeOf(x).mayBeInfinite()
             ? e.value(e.onBits<arith::SubIOp>(x, isDeep))
             : x;
}

Value reachesTwo(RecipeBuilder &e, Value power) {
  return e.onBits<arith::ShRUIOp>(power, 30U);
}

} // namespace lanewise::recipes::sfpu
