// The cells of Dst that hold values for which there is no register.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_SPILLAREA_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_SPILLAREA_H

#include "targets/tensix/codegen/Stream.h"

namespace lanewise::tensix {

/// It follows the data tiles. Like every address, a spill's moves with the Dst
/// counter, so the area is nearly a tile longer than its values.
class SpillArea {
public:
  explicit SpillArea(const DstLayout &layout)
      : mode(layout.mode), start(layout.dataTiles * kTileAddresses) {}

  bool holds(NodeId value) const { return places.contains(value); }
  Transfer store(NodeId value, int reg);
  Transfer load(NodeId value, int reg) const;
  void release(NodeId value);

  /// For a loop that moves the counter by `stride` at a time.
  int tiles(int stride) const;

private:
  DstMode mode;
  int start;
  int size = 0;
  llvm::SmallDenseMap<NodeId, int> places;
  llvm::SmallVector<int> released;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_SPILLAREA_H
