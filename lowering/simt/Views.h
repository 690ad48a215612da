// Loads and stores of each kind of view.

#ifndef LANEWISE_LOWERING_SIMT_VIEWS_H
#define LANEWISE_LOWERING_SIMT_VIEWS_H

#include "lowering/simt/Conversions.h"
#include "lowering/simt/Thread.h"

namespace lanewise::simt {

struct StoredPart {
  mlir::Value value;
  Rounding rounding = Rounding::Nearest;
};

/// The memory accesses of one batch.
class ViewAccess {
public:
  ViewAccess(const Thread &thread, const Batch &batch)
      : thread(thread), batch(batch), emit(thread.emit) {}

  /// Gives whether they all lie within the tables. Only then may a table be
  /// loaded. Null in a kernel without tables.
  Int loadPositions();
  /// As the body sees it. A view without columns gives a single element.
  mlir::Value load(const View &view, unsigned part, const Piece &piece);
  void store(const View &view, llvm::ArrayRef<StoredPart> parts,
             const Piece &piece);

private:
  mlir::Value locate(const View &view, unsigned part, const Piece &piece,
                     int64_t axis = 0);
  mlir::Value locateIn(const std::string &tensor, const View &view,
                       Index column, int64_t axis);
  mlir::Value locateInHead(const View &view, Index column, Int head);
  Int usesAxis(const Lookup &lookup, int64_t axis, Index column);
  unsigned getAlignment(const View &view) const;

  const Thread &thread;
  const Batch &batch;
  ThreadBuilder &emit;
  std::map<int64_t, Int> positions;
};

/// Whether every vector of every view is aligned to `Schedule::accessBytes`.
Int areVectorsAligned(const Thread &thread);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_VIEWS_H
