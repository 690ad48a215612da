// Where a kernel's views lie in Dst, and how a call walks through them, as
// plain data. In the IR it is the attribute `sfpu.tiling`.

#ifndef LANEWISE_TARGETS_TENSIX_TILING_H
#define LANEWISE_TARGETS_TENSIX_TILING_H

#include "lanewise/ir/Signature.h"
#include "targets/tensix/isa/DstGeometry.h"
#include "llvm/ADT/ArrayRef.h"

#include <set>

namespace lanewise::tensix {

/// Where one part of a view lies in Dst. Tiles are thought of as side by side:
/// Dst column n is column n % 32 of tile n / 32. A call's row r and column c
/// are at row r and Dst column `column + step * c`. Views that are not indexed
/// by element are laid out the same way, with their values repeated or, for a
/// table, with the rows that the positions pick.
struct Placement {
  /// Among the signature's views.
  unsigned view = 0;
  unsigned part = 0;
  int column = 0;
  int step = 1;
  /// The tiles are those of a head, cut at multiples of 32 channels, and are
  /// copied in and out whole. Two parts may share a tile. Channels outside the
  /// view keep their bits.
  bool natural = false;
  /// Dst holds the value with its sign flipped, as RoPE's sine tiles do.
  bool negated = false;
};

/// The part that a program plays in a kernel. See select/Stages.h.
enum class StageKind : uint8_t {
  /// The kernel has no other.
  Whole,
  /// One call for 32 rows, on the values that a row's columns share.
  Row,
  /// A call for each `columns` columns.
  Sweep,
  /// Stands in for the sweep before it in a last call that has fewer columns.
  ShortSweep,
  /// Adds the incoming slots to that sweep's results. They have those of other
  /// parts of the row, which may come from another core.
  Merge,
  /// Moves the results to the incoming slots, so that the next part can start.
  SetAside,
};

/// A row is reduced in parts of this many calls, whose results are merged in
/// order. So its bits are the same whether one core takes all parts or each
/// takes one. op/work.py cuts a row in the same way.
inline int64_t callsInPart(int64_t calls) {
  constexpr int64_t kMostParts = 8, kLeastCalls = 8;
  return std::max(kLeastCalls, (calls + kMostParts - 1) / kMostParts);
}

/// The scalars that stages may have beside the kernel's: the width of the whole
/// row, and the column at which this core's part of it starts.
inline constexpr std::string_view kWidthScalar = "lanewise_width";
inline constexpr std::string_view kFirstColumnScalar = "lanewise_first_column";

/// In FP32 mode a bf16 is held as the f32 of the same value. A bool is 1.0 or
/// 0.0, and an i32 is its two's complement bits.
struct DstLayout {
  DstMode mode = DstMode::BF16;
  /// One call covers 32 rows of this many of the kernel's columns. The scalars
  /// `offset` and `column_offset` include the place of that block.
  int columns = kTileSide;
  /// Whether those are one whole head, or one whole group of a reduction.
  bool takesSpans = false;
  std::vector<Placement> inputs;
  std::vector<Placement> outputs;
  /// The tiles from 0 that inputs and outputs take, and the scratch after them.
  int dataTiles = 0;
  int spillTiles = 0;
  /// The Dst columns from one of the call's columns to the next, as in each
  /// placement.
  int step = 1;

  StageKind stage = StageKind::Whole;
  /// A slot is a vector of 32-bit cells for each four rows, whatever the mode.
  /// The stages keep this many before their other tiles, and the first few are
  /// the partial results of a sweep.
  int keptSlots = 0;
  int partialSlots = 0;

  /// The tiles that this many slots take.
  int tilesOfSlots(int slots) const;
  /// The tiles from 0 that slots take. A stage that stores has none incoming.
  int reservedTiles(bool stores) const;
  /// The 32-bit address of a slot. Incoming ones follow the kept tiles.
  int addressOfSlot(int slot, bool isIncoming) const;
  bool sweeps() const {
    return stage == StageKind::Sweep || stage == StageKind::ShortSweep;
  }
  /// The first and last tile that a placement has cells in.
  std::pair<int, int> tileRange(const Placement &placement) const;
  /// The tiles that any of `placements` has cells in.
  std::set<int> tilesOf(llvm::ArrayRef<Placement> placements) const;
  /// Sets `dataTiles` from the placements.
  void countTiles();
};

/// The columns that one copy of the body works on. Lane n of each row has
/// the one that lies 2n Dst columns after `first`.
struct ColumnGroup {
  int first = 0;
  /// The lanes after these are past the call's columns.
  int lanes = kRowLanes;
};

struct Tiling {
  DstLayout layout;
  /// Whether each step takes all columns of four rows. Otherwise it takes one
  /// group, and all vectors of the tile are treated alike.
  bool byRows = false;

  int columnStep() const { return layout.step; }
  /// What one step works on.
  std::vector<ColumnGroup> groups() const;
  /// How far a step moves the Dst counter.
  int stride() const {
    return byRows ? kVectorRows : kVectorAddresses * columnStep();
  }
};

/// The mode asked for, or the narrower one that holds every view. Refuses a
/// type, a kind of view or a kind of scalar that the SFPU lacks.
Result<DstMode> chooseMode(const Signature &signature);

/// If not, a compute kernel needs `dst_full_sync_en`.
inline bool fitsHalfOfDst(const DstLayout &layout) {
  return layout.dataTiles + layout.spillTiles <= dstTileCount(layout.mode) / 2;
}

/// Whether every vector of a tile holds columns of the call, in the same lanes.
bool fillsTiles(const DstLayout &layout);

/// Whether the placements hold each part of each view, once and apart from the
/// others, within Dst. A stage may leave views out.
Status validate(const Tiling &tiling, const Signature &signature);

/// The scalars that random draws bring: seed, offset and column_offset, or
/// none.
llvm::ArrayRef<Scalar> drawScalars(const Signature &signature);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_TILING_H
