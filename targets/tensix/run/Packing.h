// Copies between host tensors and Dst tiles, as the unpacker and packer would.

#ifndef LANEWISE_TARGETS_TENSIX_RUN_PACKING_H
#define LANEWISE_TARGETS_TENSIX_RUN_PACKING_H

#include "ir/AddressMap.h"
#include "lanewise/runtime/Launch.h"
#include "targets/tensix/Tiling.h"
#include "targets/tensix/sim/Dst.h"

namespace lanewise::tensix {

/// What one row of a call's tiles holds: DstLayout::columns columns of one head
/// of one of the kernel's rows.
struct Strip {
  int64_t row = 0;
  /// Which group of heads, and which head of it. Without heads, both are 0.
  size_t group = 0;
  int64_t head = 0;
  int64_t column = 0;
  int64_t batch = 0;
};

class Packer {
public:
  /// The arguments must outlive the packer.
  Packer(const DstLayout &layout, const Signature &signature,
         const Launch &launch);

  /// For each group of heads. A kernel without heads has one group of one.
  std::vector<int64_t> headCounts() const;

  /// False if one of the row's positions is outside a table that has no
  /// fallback. Such a strip must not be copied either way.
  bool isInTables(const Strip &strip) const;

  /// Strip n goes to row n of the tiles, and comes from there.
  void copyIn(llvm::ArrayRef<Strip> strips, Dst &dst);
  void copyOut(llvm::ArrayRef<Strip> strips, const Dst &dst);

private:
  /// A view, and the memory behind each of its tensors.
  struct BoundView {
    AddressMap map;
    ElementType type;
    llvm::SmallVector<const Buffer *, 2> buffers;
    /// The view that holds its lookup's indices.
    size_t indices = 0;
    /// For each part, the cell that stands for a missing element.
    std::array<uint32_t, 2> fallback = {};

    size_t tensorOf(const Strip &strip) const {
      return buffers.size() > 1 ? strip.group : 0;
    }
  };
  struct Span;

  bool isInTable(const BoundView &view, const Strip &strip) const;

  int64_t lookUp(const BoundView &view, const Strip &strip, int64_t axis) const;
  std::byte *firstChannel(const BoundView &view, const Strip &strip,
                          int64_t axis) const;
  Span locate(const Placement &placement, const Strip &strip, int first) const;
  template <typename Visitor>
  void forEachCell(const Placement &placement, llvm::ArrayRef<Strip> strips,
                   Visitor visit);

  const DstLayout &layout;
  const Launch &launch;
  std::vector<HeadSet> headSets;
  std::vector<BoundView> views;
  std::vector<Tile> tiles;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_RUN_PACKING_H
