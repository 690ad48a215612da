// Finds the derivatives that differentiation spelled out.

#ifndef LANEWISE_LOWERING_SLOPES_H
#define LANEWISE_LOWERING_SLOPES_H

#include "lanewise/ir/Dialect.h"

namespace lanewise {

/// Replaces each with an lw.slope, and leaves the dead ops.
void recogniseSlopes(lw::KernelOp kernel);

} // namespace lanewise

#endif // LANEWISE_LOWERING_SLOPES_H
