// Rounding to bf16, which most targets have no single correct instruction for.

#ifndef LANEWISE_LOWERING_RECIPES_ROUNDING_H
#define LANEWISE_LOWERING_RECIPES_ROUNDING_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise::recipes {

/// A value that is this much too large, give or take 2^-9, truncates to within
/// one place of the truth: the SFPU's store then needs no rounding.
inline constexpr float truncationGain = 1 + 0x1p-9;

/// The expansion of `round` on the SFPU. Elsewhere null: the op stays, and is
/// told what its operand's NaNs are like.
Value expandRound(RecipeBuilder &e, lw::RoundOp round);

/// Whether the kernel itself must round what `store` is given to bf16.
bool needsRounding(const RecipeBuilder &e, lw::StoreOp store);

/// Puts in front of a bf16 store whatever its target needs. `hasGain` says that
/// the stored value includes truncationGain.
void prepareStore(RecipeBuilder &e, lw::StoreOp store, bool hasGain);

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_ROUNDING_H
