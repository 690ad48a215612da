// Moves the care for NaN from each head's results to the table that they share.

#ifndef LANEWISE_LOWERING_SIMT_SHAREDNANS_H
#define LANEWISE_LOWERING_SIMT_SHAREDNANS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::simt {

/// Where only an f32 view without heads can bring an unclean NaN to a bf16
/// store, mends that view's values and marks the store's as clean.
void mendSharedNaNs(lw::KernelOp kernel);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_SHAREDNANS_H
