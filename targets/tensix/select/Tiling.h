// Where a kernel's views lie in Dst, and how a call walks through them.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_TILING_H
#define LANEWISE_TARGETS_TENSIX_SELECT_TILING_H

#include "lanewise/ir/Signature.h"
#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

/// A vector is four rows of eight lanes: a face's even or odd columns.
inline constexpr int kRowLanes = 8;
inline constexpr int kVectorRows = kLaneCount / kRowLanes;

/// The columns that one copy of the body works on. Lane n of each row has
/// the one that lies 2n Dst columns after `first`.
struct ColumnGroup {
  int first = 0;
  /// The lanes after these are past the kernel's width.
  int lanes = kRowLanes;
};

struct Tiling {
  DstLayout layout;
  /// Whether each step takes all columns of four rows. Otherwise it takes one
  /// group, and all vectors of the tile are treated alike.
  bool byRows = false;
  /// What one step works on.
  std::vector<ColumnGroup> groups;
  /// How far a step moves the Dst counter.
  int stride = kVectorAddresses;
};

/// `needsRows` is for a body that depends on its place in the tile. Refuses
/// types that the SFPU lacks, and more views than Dst holds.
Result<Tiling> chooseTiling(const Signature &signature, bool needsRows);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_TILING_H
