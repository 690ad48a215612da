// Which columns of which tensor each Dst tile holds, for a caller whose tensors
// are themselves made of tiles.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_TILESOURCES_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_TILESOURCES_H

#include "targets/tensix/Tiling.h"

#include <array>

namespace lanewise::tensix {

/// In a row's call j, the tile's column c holds the tensor's column
/// `(columns[c] + j * advance + half * width) / divisor`.
struct TileSource {
  int tile = 0;
  std::string tensor;
  const View *view = nullptr;
  std::array<std::optional<int64_t>, kTileSide> columns;
  int64_t advance = 0;
  int64_t divisor = 1;
  /// For a view of halves whose tensor has no heads.
  std::optional<int> half;
  /// If not 0, the view has no part in the tensor's columns from here on.
  int64_t end = 0;
  /// What the kernel must find where the tile has no column of the tensor.
  std::optional<double> fill;
  bool negated = false;

  /// If the tile is one of the tensor's own, which of its row's, in call 0.
  std::optional<int64_t> wholeTile() const;
};

/// A kernel with heads takes a table of two parts as the tensors `cos` and
/// `sin`, which have a value for each channel.
bool isRopeTable(const View &view, const Signature &signature);

/// The tensor that holds one part of a view, for a group of heads. Empty if
/// there is none.
std::string tensorOf(const View &view, unsigned part, size_t group,
                     const Signature &signature);

/// One for each tile that `placements` cover. They point into `signature`.
/// With `firstColumn`, they are those of one call on a head, which starts
/// there.
std::vector<TileSource>
findTileSources(const DstLayout &layout, llvm::ArrayRef<Placement> placements,
                size_t group, const Signature &signature,
                std::optional<int64_t> firstColumn = std::nullopt);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_TILESOURCES_H
