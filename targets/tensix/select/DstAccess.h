// Loads and stores a view's elements, wherever in Dst they lie.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_DSTACCESS_H
#define LANEWISE_TARGETS_TENSIX_SELECT_DSTACCESS_H

#include "targets/tensix/Tiling.h"
#include "targets/tensix/select/SfpuBuilder.h"

namespace lanewise::tensix {

/// One part of a view, for one group of columns. Where the group starts in the
/// middle of a face, it straddles two vectors and its lanes have to be moved.
class DstAccess {
public:
  DstAccess(SfpuBuilder &emit, DstMode mode, const View &view,
            const Placement &placement, ColumnGroup group);

  Value load();
  /// Leaves all other cells as they are.
  void store(Value value);

private:
  int addressOf(int face) const;
  void skipUnchangedLanes(Value &value, int address,
                          llvm::SmallVectorImpl<Value> &tests);
  void storeLanes(Value value, int face, int begin, int end);

  SfpuBuilder &emit;
  std::string label;
  sfpu::CellFormat format;
  bool negated;
  /// The Dst column of the group's first lane.
  int column;
  /// The lanes that hold the group. Those from 8 up are in the next face.
  int beginLane;
  int endLane;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_DSTACCESS_H
