// Where a thread finds the elements of each kind of view.

#ifndef LANEWISE_LOWERING_SIMT_ADDRESSES_H
#define LANEWISE_LOWERING_SIMT_ADDRESSES_H

#include "lowering/simt/Thread.h"

#include <map>
#include <set>

namespace lanewise::simt {

/// The addresses of one row.
class Addresses {
public:
  explicit Addresses(const Thread &thread)
      : thread(thread), emit(thread.emit) {}

  /// Loads the row's positions and its slot. They are needed for the addresses
  /// of tables and of scattered views.
  void loadIndices();

  /// Whether the row's positions lie within the table, or its slot within the
  /// pages. Only then does `view` have an address.
  Int isInRange(const View &view) const;
  /// False if a position outside a table leaves the row unwritten.
  Int isRowWritten() const;

  /// The first of a piece's elements, or the one that is `skipped` channels on.
  /// `axis` picks a table's position.
  mlir::Value locate(const View &view, unsigned part, const Piece &piece,
                     int64_t axis = 0, unsigned skipped = 0) const;

private:
  mlir::Value locateIn(const std::string &tensor, const View &view,
                       Index channel, int64_t axis) const;
  mlir::Value locateInHead(const View &view, Index channel, Int head) const;
  Int findChannel(const AddressMap &map, Int column, unsigned part) const;
  Index findGroup(const AddressMap &map, const Piece &piece) const;

  const Thread &thread;
  ThreadBuilder &emit;
  std::map<int64_t, Int> positions;
  Int slot;
};

/// The axes whose positions a view is loaded at: just 0, unless it has several.
std::set<int64_t> getAxes(const AddressMap &map);

/// An element of a view of indices, as an i64.
Int loadIndex(const Thread &thread, const View &view, Index index);

/// Whether every vector of every view is aligned to `Schedule::accessBytes`.
Int areVectorsAligned(const Thread &thread);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_ADDRESSES_H
