// Expands a body for the SFPU, whose recipes share the care for NaN and for
// rounding between them.

#ifndef LANEWISE_LOWERING_SFPU_EXPANSION_H
#define LANEWISE_LOWERING_SFPU_EXPANSION_H

#include "lowering/recipes/RecipeBuilder.h"

namespace lanewise {

/// `machine` is Wormhole or Blackhole.
void expandForSfpu(lw::KernelOp kernel, recipes::MachineKind machine);

} // namespace lanewise

#endif // LANEWISE_LOWERING_SFPU_EXPANSION_H
