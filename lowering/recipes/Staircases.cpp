// Functions that round. Each adds a number so large that the sum loses the
// unwanted bits, and then subtracts it again.

#include "lowering/recipes/SharedSteps.h"

using namespace mlir;

namespace lanewise::recipes {

static constexpr float allWhole = 0x1p23F;

Value roundSize(RecipeBuilder &e, Value size) {
  return e.select(e.less(size, allWhole),
                  e.sub(e.add(size, allWhole), allWhole), size);
}

static Value roundToNearest(RecipeBuilder &e, Value x) {
  return e.copySign(roundSize(e, e.abs(x)), x);
}

static Value roundDown(RecipeBuilder &e, Value x) {
  Value nearest = e.copySign(e.sub(e.add(e.abs(x), allWhole), allWhole), x);
  Value below = e.select(e.less(x, nearest), e.sub(nearest, 1.0F), nearest);
  return e.select(e.less(e.abs(x), allWhole), below, x);
}

/// Adding 2^13 times the leading power of two pushes out the 13 extra bits.
static Value roundToF16(RecipeBuilder &e, Value x) {
  Value size = e.abs(x);
  Value normal = e.atMost(e.atLeast(size, 0x1p-14F), 0x1p15F);
  Value shifter = e.onBits<arith::AddIOp>(
      e.onBits<arith::AndIOp>(normal, 0x7f800000U), 13U << 23);
  Value rounded = e.sub(e.add(size, shifter), shifter);
  return e.copySign(e.select(e.less(65504.0F, rounded), infinity, rounded), x);
}

RecipeSet recipesOf(math::FloorOp) { return {.full = guarded(roundDown)}; }

RecipeSet recipesOf(math::RoundEvenOp) {
  return {.full = guarded(roundToNearest)};
}

RecipeSet recipesOf(lw::RoundToF16Op) { return {.full = guarded(roundToF16)}; }

} // namespace lanewise::recipes
