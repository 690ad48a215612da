// Sine and cosine. Both find an angle from -pi/2 to pi/2 whose sine is the
// result, and then take a polynomial of it.

#include "lowering/recipes/SfpuPowers.h"

#include <numbers>

using namespace mlir;

namespace lanewise::recipes {

/// Pi as a sum. All terms are positive, so the sine of -0 is -0.
static constexpr float piecesOfPi[] = {0x1.921fb4p+1F, 0x1.4442dp-23F,
                                       0x1.84698ap-47F};
/// The SFPU cuts a product short. So all but the last of its pieces have so few
/// bits that their products with a number of half turns below 2^13 are exact.
/// Their signs differ, which makes NaN of an infinite number.
static constexpr float sfpuPiecesOfPi[] = {0x1.92p+1F, 0x1.fb8p-11F,
                                           -0x1.5ep-22F, 0x1.0b4612p-33F};
static constexpr float narrowPiecesOfPi[] = {0x1.92p+1F, 0x1.fb8p-11F,
                                             -0x1.5dde98p-22F};

/// Adding this rounds to a whole number, whose parity is the sum's last bit.
static constexpr float shifter = 0x1.8p23F;

namespace {
/// The nearest whole number to x * factor + phase, where a cosine's phase is a
/// half and a sine's is 0.
struct NearestZero {
  NearestZero(RecipeBuilder &e, Value x, float factor, bool isCosine)
      : shifted(isCosine ? e.add(e.fma(x, factor, 0.5F), shifter)
                         : e.fma(x, factor, shifter)),
        place(e.sub(e.sub(shifted, shifter), isCosine ? 0.5F : 0.0F)) {}

  /// The wave falls through each odd zero, so there the angle changes sign.
  Value angleOf(RecipeBuilder &e, Value distance) const {
    return e.value(e.onBits<arith::XOrIOp>(
        distance, e.onBits<arith::ShLIOp>(shifted, 31U)));
  }

  Value shifted;
  /// In half turns.
  Value place;
};
} // namespace

/// Without `needsSign`, the angle may have either sign.
static Value reduceNearAngle(RecipeBuilder &e, Value x, bool isCosine,
                             bool needsSign) {
  // On the SFPU, an angle that is too large overflows here, and ends as NaN.
  float excess = e.onSfpu() && magnitude(e.rangeOf(x)).hi > lw::largestNearAngle
                     ? largestFloat / lw::largestNearAngle
                     : 1;
  NearestZero zero(e, e.mul(x, excess), float(std::numbers::inv_pi / excess),
                   isCosine);
  ArrayRef<float> pieces = !e.onSfpu()           ? ArrayRef(piecesOfPi)
                           : e.isFullPrecision() ? ArrayRef(sfpuPiecesOfPi)
                                                 : ArrayRef(narrowPiecesOfPi);
  Value rest = x;
  for (float piece : pieces)
    rest = e.fma(zero.place, -piece, rest);
  return needsSign ? zero.angleOf(e, rest) : rest;
}

/// 1/pi is the sum of digit[i] * 2^(-14 - 24 i).
static constexpr uint32_t digitsOfInversePi[] = {0x00145f, 0x306dc9, 0xc882a5,
                                                 0x3f84ea, 0xfa3ea6, 0x9bb81b,
                                                 0x6c52b3, 0x278872};

/// Terms whose sum is size / pi, less an even number, to within 2^-46.
///
/// Each 24 binades that `size` climbs, its product with one more digit of 1/pi
/// becomes an even number. The next four digits are all that count.
static SmallVector<Value> countHalfTurns(RecipeBuilder &e, Value size) {
  constexpr int counted = 4;
  std::array<Value, counted> digits;
  Value scale;
  for (int skipped = 0; skipped <= 4; ++skipped) {
    Value isShort =
        e.less(size, std::ldexp(lw::largestNearAngle, 24 * skipped));
    auto ifReached = [&](float reached, Value otherwise) {
      return skipped == 0 ? e.value(reached)
                          : e.select(isShort, otherwise, reached);
    };
    scale = ifReached(std::ldexp(1.0F, -24 * skipped), scale);
    for (int i = 0; i < counted; ++i)
      digits[i] = ifReached(
          std::ldexp(float(digitsOfInversePi[skipped + i]), -14 - 24 * i),
          digits[i]);
  }
  Value scaled = e.mul(size, scale);
  std::array<Value, 3> high, low;
  for (int i = 0; i < 3; ++i) {
    high[i] = e.mul(scaled, digits[i]);
    low[i] = e.fma(scaled, digits[i], e.neg(high[i]));
  }
  auto lessEven = [&](Value term, float evenShifter) {
    return e.sub(term, e.sub(e.add(term, evenShifter), evenShifter));
  };
  // From 2^24 up, every f32 is even.
  return {e.select(e.less(high[0], 0x1p24F), lessEven(high[0], 0x1p24F), 0.0F),
          lessEven(low[0], 0x1.8p24F),
          lessEven(high[1], 0x1p24F),
          low[1],
          high[2],
          e.fma(scaled, digits[3], low[2])};
}

Value reduceFarAngle(RecipeBuilder &e, Value x, bool isCosine) {
  assert(!e.onSfpu() && "the products need a fused multiply-add");
  // No term exceeds 1, so their multiples of 2^-21 add up exactly.
  constexpr float gridShifter = 6;
  Value coarse = e.value(-0.0F), fine = coarse;
  for (Value term : countHalfTurns(e, e.abs(x))) {
    Value top = e.sub(e.add(term, gridShifter), gridShifter);
    coarse = e.add(coarse, top);
    fine = e.add(fine, e.sub(term, top));
  }
  NearestZero zero(e, coarse, 1, isCosine);
  Value angle = zero.angleOf(e, e.mul(e.add(e.sub(coarse, zero.place), fine),
                                      std::numbers::pi_v<float>));
  return isCosine ? angle : e.select(e.hasSignBit(x), e.neg(angle), angle);
}

/// The f32 polynomial never exceeds 1, so the result needs no clamp.
template <bool IsCosine, bool NeedsSign>
static Value wave(RecipeBuilder &e, Value x) {
  Value angle = reduceNearAngle(e, x, IsCosine, NeedsSign);
  if (!e.onSfpu() && magnitude(e.rangeOf(x)).hi > lw::largestNearAngle)
    angle = e.create<lw::FarAngleOp>(x, angle, IsCosine);
  Value square = e.mul(angle, angle);
  if (e.isFullPrecision())
    return e.mul(angle, e.horner(square, coefficients::sine));
  return e.mul(angle,
               sfpu::hornerWithGain(e, square, coefficients::narrowSine, 1));
}

template <bool IsCosine>
static RecipeSet recipesOfWave(Operation *op) {
  bool isOnlySquared =
      !op->use_empty() && llvm::all_of(op->getUsers(), [](Operation *user) {
        return isa<arith::MulFOp, math::FmaOp>(user) &&
               user->getOperand(0) == user->getOperand(1) &&
               (isa<arith::MulFOp>(user) ||
                user->getOperand(2) != user->getOperand(0));
      });
  UnarySteps steps =
      isOnlySquared ? wave<IsCosine, false> : wave<IsCosine, true>;
  return {.full = unguarded(steps),
          .gpu = unguarded(steps, 2e-4),
          .sfpu = {
              unguarded(steps, 3e-4, NaNResult::Bare).withScale().costing(52)}};
}

RecipeSet recipesOf(math::SinOp op) { return recipesOfWave<false>(op); }
RecipeSet recipesOf(math::CosOp op) { return recipesOfWave<true>(op); }

} // namespace lanewise::recipes
