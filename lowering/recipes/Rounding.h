// Rounding to bf16, which most targets have no single correct instruction for.

#ifndef LANEWISE_LOWERING_RECIPES_ROUNDING_H
#define LANEWISE_LOWERING_RECIPES_ROUNDING_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise::recipes {

/// A value that is this much too large, give or take 2^-9, truncates to within
/// one place of the truth: the SFPU's store then needs no rounding.
inline constexpr double truncationGain = 1 + 0x1p-9;
/// The same for rounding away from zero.
inline constexpr double awayGain = 1 - 0x1p-9;

/// What comes between a value and the SFPU's truncating store. All but the
/// first need a gain in the value. The last three are for Wormhole, where a NaN
/// must first get a bit in the high half of its mantissa.
enum class Ending {
  Round,
  Truncate,
  /// A product with 255/256, whose mantissa leaks into a bare NaN.
  Leak,
  /// Adding 0xffff to the bits, which also carries a bare NaN's bit up.
  Away,
  /// The same, once a product with 1 has made the NaN bare.
  NormaliseAndAway,
};

double gainOf(Ending ending);

/// A kernel that assumes finite inputs does not pay for the NaNs that it makes
/// itself, unless one may stand for an angle that is too large for the SFPU.
bool mayLoseNaNs(lw::KernelOp kernel);

/// The expansion of `round` on the SFPU. Elsewhere null: the op stays, and is
/// told what its operand's NaNs are like.
Value expandRound(RecipeBuilder &e, lw::RoundOp round);

/// Whether the kernel itself must round what `store` is given to bf16.
bool needsRounding(const RecipeBuilder &e, lw::StoreOp store);

/// Puts in front of a bf16 store whatever its target needs.
void prepareStore(RecipeBuilder &e, lw::StoreOp store, Ending ending);

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_ROUNDING_H
