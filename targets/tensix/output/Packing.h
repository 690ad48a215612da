// Copies between host tensors and Dst tiles, as the unpacker and packer would.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_PACKING_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_PACKING_H

#include "lanewise/runtime/Launch.h"
#include "targets/tensix/TileProgram.h"

#include "llvm/ADT/ArrayRef.h"

namespace lanewise::tensix {

/// The first and last Dst tile that a placement has cells in.
std::pair<int, int> tileRange(const DstLayout &layout,
                              const Placement &placement);

/// What one row of a call's tiles holds: DstLayout::columns columns of one head
/// of one of the kernel's rows.
struct Strip {
  int64_t row = 0;
  /// Null unless the kernel has heads.
  const HeadGroup *group = nullptr;
  int64_t head = 0;
  int64_t column = 0;
};

class Packer {
public:
  /// The arguments must outlive the packer.
  Packer(const DstLayout &layout, const Signature &signature,
         const Launch &launch);

  /// False if one of the row's positions is outside its table. Such a row must
  /// not be copied either way.
  bool isInTables(int64_t row) const;

  /// Strip n goes to row n of the tiles, and comes from there.
  void copyIn(llvm::ArrayRef<Strip> strips, Dst &dst);
  void copyOut(llvm::ArrayRef<Strip> strips, const Dst &dst);

private:
  struct Span;

  const Buffer &bufferOf(const View &view, const Strip &strip) const;
  int64_t positionOf(int64_t row, int64_t axis) const;
  int64_t rowStart(const View &view, const Strip &strip, int64_t column) const;
  Span locate(const Placement &placement, const Strip &strip, int first) const;
  template <typename Visitor>
  void forEachCell(const Placement &placement, llvm::ArrayRef<Strip> strips,
                   Visitor visit);

  const DstLayout &layout;
  const Signature &signature;
  const Launch &launch;
  std::vector<Tile> tiles;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_PACKING_H
