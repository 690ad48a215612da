// Copies between host tensors and Dst tiles, as the unpacker and packer would.

#ifndef LANEWISE_TARGETS_TENSIX_RUN_PACKING_H
#define LANEWISE_TARGETS_TENSIX_RUN_PACKING_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Launch.h"
#include "targets/tensix/Tiling.h"
#include "targets/tensix/sim/Dst.h"
#include "llvm/ADT/DenseMap.h"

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
         const Layout &maps, const Launch &launch);

  /// The value of one of the maps' formulas in this launch.
  int64_t get(const Formula &formula) const {
    return static_cast<int64_t>(formula.evaluate(launch.arguments));
  }

  /// False if padding leaves the strip's row unwritten. Such a strip must not
  /// be copied either way.
  bool isWritten(const Strip &strip) const;

  /// Strip n goes to row n of the tiles, and comes from there.
  void copyIn(llvm::ArrayRef<Strip> strips, Dst &dst);
  void copyOut(llvm::ArrayRef<Strip> strips, const Dst &dst);
  /// After the last call, writes the summed tensors that it has a place for.
  void writeSums();

private:
  /// A sum across rows, in the order in which a ttnn op forms it.
  class Sum {
  public:
    void add(float term, const Strip &strip);
    float finish();

  private:
    std::array<float, kVectorRows> rows = {}, tiles = {};
    /// The batch, the head and the row of tiles that `rows` is of.
    std::optional<std::array<int64_t, 3>> place;
    size_t tileCount = 0;
  };
  struct Span;
  /// Where a row's indices lie, with respect to a table.
  enum class Reach { Inside, Padding, PastEnd };

  const IndexMap &mapOf(const Placement &placement, const Strip &strip) const {
    return *maps.find(signature.views[placement.view].name, strip.group);
  }
  Reach findReach(const IndexMap &map, const Strip &strip) const;
  int64_t lookUp(const IndexMap &map, const Strip &strip,
                 int64_t component) const;
  std::byte *firstChannel(const IndexMap &map, const Strip &strip,
                          int64_t component) const;
  Span locate(const Placement &placement, const Strip &strip, int first) const;
  template <typename Visitor>
  void forEachCell(const Placement &placement, llvm::ArrayRef<Strip> strips,
                   Visitor visit);

  const DstLayout &layout;
  const Signature &signature;
  const Layout &maps;
  const Launch &launch;
  int64_t width;
  std::vector<Tile> tiles;
  llvm::DenseMap<std::byte *, Sum> sums;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_RUN_PACKING_H
