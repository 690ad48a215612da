// Computes a thread's addresses from the index maps.

#ifndef LANEWISE_LOWERING_SIMT_ADDRESSES_H
#define LANEWISE_LOWERING_SIMT_ADDRESSES_H

#include "lowering/simt/Team.h"

#include <map>
#include <set>

namespace lanewise::simt {

/// Which of a view's elements an access starts at.
struct Site {
  const Piece *piece = nullptr;
  Int head;
  unsigned part = 0;
  /// Which of the row's indices a lookup takes.
  int64_t component = 0;
  /// If set, how many channels past the piece's first.
  Int skipped;
};

/// The addresses of one team's row.
class Addresses {
public:
  Addresses(const Thread &thread, const Team &team)
      : thread(thread), team(team) {}

  /// Must come before any use of a tensor that has a lookup.
  void loadIndices();

  /// The view's tensor for the team's first group of heads, or null.
  const IndexMap *find(const View &view) const {
    return thread.layout.find(view.name, team.groups.front());
  }

  /// Whether the row's indices lie within a tensor that has a lookup. Only then
  /// may it be accessed.
  Int isInRange(const IndexMap &map) const;
  /// Whether one of those indices is negative.
  Int isPadding(const IndexMap &map) const;
  /// False if there is no row, or padding leaves it unwritten.
  Int isRowWritten() const;

  mlir::Value locate(const IndexMap &map, const Site &site) const;

private:
  const Thread &thread;
  const Team &team;
  /// By the tensor that holds them, and the component.
  std::map<std::pair<size_t, int64_t>, Int> indices;
};

/// The components that a tensor is looked up at: just 0, unless it has several.
std::set<int64_t> getComponents(const IndexMap &map);

/// The place's element of a tensor of indices, as an i64.
Int loadIndex(const Thread &thread, const Place &place, const IndexMap &map,
              int64_t component = 0);

/// By how many columns the team's row of `map` starts past an aligned vector.
Int measureLag(const Thread &thread, const Team &team, const IndexMap &map);

/// Whether every vector of every tensor is aligned to `accessBytes`.
Int areVectorsAligned(const Thread &thread);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_ADDRESSES_H
