// The packer turns a bf16 NaN into an infinity. It leaves integers alone, so an
// op has its results stored as the bits that L1 is to hold, and packs those.

#ifndef LANEWISE_TARGETS_TENSIX_OP_RAWRESULTS_H
#define LANEWISE_TARGETS_TENSIX_OP_RAWRESULTS_H

#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

/// What the SFPU runs in one call, with the recordings played.
std::vector<Instruction> listExecuted(const TileProgram &program);

/// The same program with such stores, at the same cost. There is none unless
/// it stores every cell of its results' tiles as bf16: a cell that it leaves
/// would keep Dst's own order of bits.
std::optional<TileProgram> withRawResults(TileProgram program);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OP_RAWRESULTS_H
