// Dropout's portable random bits, from additions, shifts and xors.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H
#define LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H

#include "lanewise/targets/tensix/select/Emitter.h"
#include "lanewise/targets/tensix/select/Tiling.h"

namespace lanewise::tensix {

/// The 16 bits of each element of `group`. The four groups of a row build the
/// same Threefry call, and CSE leaves one.
Value emitThreefry(Emitter &emit, uint32_t stream, ColumnGroup group);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H
