// The shape of Dst. A tile is 32x32 cells in four faces of 16x16, and a vector
// is a face's even or odd columns in four rows.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_DSTGEOMETRY_H
#define LANEWISE_TARGETS_TENSIX_ISA_DSTGEOMETRY_H

#include "targets/tensix/isa/Instruction.h"

namespace lanewise::tensix {

/// The width of a Dst cell, which is also what format 0 loads and stores.
enum class DstMode : uint8_t { BF16, FP32 };

inline constexpr int kDstColumns = 16;
inline constexpr int kTileSide = 32;
inline constexpr int kRowLanes = 8;
inline constexpr int kVectorRows = kLaneCount / kRowLanes;

constexpr int dstRowCount(DstMode mode) {
  return mode == DstMode::BF16 ? kDstAddresses : kDstAddresses / 2;
}
constexpr int dstTileCount(DstMode mode) {
  return dstRowCount(mode) / kTileAddresses;
}

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_DSTGEOMETRY_H
