// The Dst register file: 16-bit cells, and the 32-bit cells that overlay them.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_DST_H
#define LANEWISE_TARGETS_TENSIX_SIM_DST_H

#include "targets/tensix/isa/DstGeometry.h"

#include <array>
#include <cstdint>

namespace lanewise::tensix {

using Lanes = std::array<uint32_t, kLaneCount>;

/// Cells as ordinary bit patterns, a bf16 in the low 16 bits: those of one Dst
/// row, and those of a 32x32 tile in row-major order.
using Row = std::array<uint32_t, kDstColumns>;
using Tile = std::array<uint32_t, size_t{kTileSide} * kTileSide>;

/// Dst keeps the top half of a float as sign, mantissa, exponent. These convert
/// a 32-bit word between that order and the ordinary one.
constexpr uint32_t toDstOrder(uint32_t bits) {
  return (bits & 0x8000ffff) | (bits & 0x007f0000) << 8 |
         (bits & 0x7f800000) >> 7;
}
constexpr uint32_t fromDstOrder(uint32_t bits) {
  return (bits & 0x8000ffff) | (bits & 0x7f000000) >> 8 |
         (bits & 0x00ff0000) << 7;
}

class Dst {
public:
  /// The vector at an even address below 1024, in Dst's own bit order. A 16-bit
  /// cell is the high half of its lane.
  Lanes read(DstMode mode, int address) const;
  void write(DstMode mode, int address, const Lanes &lanes);

  /// `row` is below dstRowCount(mode).
  Row readRow(DstMode mode, int row) const;
  void writeRow(DstMode mode, int row, const Row &cells);

  /// `index` is below dstTileCount(mode).
  Tile readTile(DstMode mode, int index) const;
  void writeTile(DstMode mode, int index, const Tile &tile);

  bool operator==(const Dst &) const = default;

private:
  /// Kept vector by vector, not row by row, so that an access is contiguous.
  std::array<std::array<uint16_t, kLaneCount>, kDstAddresses / kVectorAddresses>
      vectors = {};
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_DST_H
