// How a schedule divides a row among teams of threads. The launch rule counts
// its threads from this, and each thread finds its own work from it.

#ifndef LANEWISE_RUNTIME_TEAMS_H
#define LANEWISE_RUNTIME_TEAMS_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Schedule.h"

namespace lanewise::simt {

/// The teams of the groups of heads that one copy of the code serves. Groups
/// share a copy if they differ only in their addresses.
struct Section {
  std::vector<size_t> groups;
  /// For each of those, how many teams take its heads.
  std::vector<Formula> teams;
  /// Its first thread in the row. No wave has threads of two sections.
  Formula start;
};

struct Teams {
  /// The threads of a team. A whole row's team has as many as the row does.
  unsigned threads = 1;
  /// The columns of a span, or 0 for a head or a whole row.
  int64_t spanColumns = 0;
  /// Empty in a kernel without heads, and in one that joins them into a row.
  std::vector<Section> sections;
  /// If set, a row's vectors start where this tensor's addresses are aligned,
  /// and the first may be short. Stores gain far more from that than loads do.
  /// In a whole row, only the pass that stores shifts its vectors.
  std::optional<size_t> alignedTensor;
  /// The threads that a row takes.
  Formula rowThreads;

  bool takesWholeRows() const { return spanColumns == 0 && sections.empty(); }
};

inline bool hasTeamsForHeads(const Layout &layout) {
  return !layout.heads.empty() && !layout.joinsHeads;
}

/// The columns of each whole row that a team takes. Where heads are joined,
/// each group of them makes such a row. Otherwise there is just one.
std::vector<Formula> listWholeRows(const Layout &layout);
/// All of those have teams of one size, which suits the widest.
Formula measureWidestRow(const Layout &layout);

/// `width` is the layout's, unless rows are merged.
Teams formTeams(const Layout &layout, const Schedule &schedule,
                const Formula &width);

/// With half a line for each access, an H200 loses a tenth of its speed.
inline constexpr unsigned cacheLineBytes = 128;

/// The schedule's, unless a team takes a whole row. One that is larger than a
/// wave is then a block of its own. `rowThreads` stands for the teams' own.
Formula countBlockThreads(const Teams &teams, const Schedule &schedule,
                          const Formula &rowThreads);

/// A whole row's team fills a cache line if it can, and holds an inner group.
unsigned countLeastRowThreads(const Schedule &schedule);

/// The bytes that one access to a tensor moves, and is aligned to at best.
unsigned accessBytes(const IndexMap &map, unsigned vectorColumns);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_TEAMS_H
