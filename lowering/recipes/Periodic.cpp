// Sine, cosine and floor, which all begin by finding a nearby whole number.

#include "lowering/recipes/SharedSteps.h"

#include <numbers>

using namespace mlir;

namespace lanewise::recipes {

/// The first three have so few bits that their products with a number of half
/// turns below 2^13 are exact, even where a multiply-add is not fused.
static constexpr float piecesOfPi[] = {0x1.92p+1F, 0x1.fb8p-11F, -0x1.5ep-22F,
                                       0x1.0b4612p-33F};

/// sin(x + phase pi), for a phase of 0 or a half.
static Value wave(RecipeBuilder &e, Value x, float phase) {
  // The sum's last bit tells whether the number of half turns is odd.
  constexpr float shifter = 0x1.8p23F;
  Value turns = e.mul(x, std::numbers::inv_pi_v<float>);
  Value shifted = e.add(phase == 0 ? turns : e.add(turns, phase), shifter);
  Value whole = e.sub(e.sub(shifted, shifter), phase);
  Value rest = x;
  for (float piece : piecesOfPi)
    rest = e.fma(whole, -piece, rest);
  // Far outside the stated range, this keeps the polynomial finite.
  Value size = e.atMost(e.abs(rest), 1.58F);
  size =
      e.atMost(e.mul(size, e.horner(e.mul(size, size), coefficients::sine)), 1);
  Value y = e.onBits<arith::XOrIOp>(e.copySign(size, rest),
                                    e.onBits<arith::ShLIOp>(shifted, 31U));
  return e.select(e.less(largestFloat, e.abs(x)), quietNaN, y);
}

static Value sine(RecipeBuilder &e, Value x) {
  // The reduction would lose the sign of a zero.
  return e.select(e.less(e.abs(x), 0x1p-12F), x, wave(e, x, 0));
}

static Value cosine(RecipeBuilder &e, Value x) {
  return e.select(e.less(e.abs(x), 0x1p-12F), 1.0F, wave(e, x, 0.5F));
}

static Value roundDown(RecipeBuilder &e, Value x) {
  constexpr float allWhole = 0x1p23F;
  Value nearest = e.copySign(e.sub(e.add(e.abs(x), allWhole), allWhole), x);
  Value below = e.select(e.less(x, nearest), e.sub(nearest, 1.0F), nearest);
  return e.select(e.less(e.abs(x), allWhole), below, x);
}

RecipeSet recipesOf(math::SinOp) { return {.full = guarded(sine)}; }
RecipeSet recipesOf(math::CosOp) { return {.full = guarded(cosine)}; }
RecipeSet recipesOf(math::FloorOp) { return {.full = guarded(roundDown)}; }

} // namespace lanewise::recipes
