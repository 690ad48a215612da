// How a launch forms its sums across rows, with no atomic operations.
//
// In the first stage, each team walks down a *strip* of rows, which are a fixed
// step apart. It leaves one partial sum in the workspace for each of its
// columns. With 7 rows and a step of 3, the strips are
//
//   rows 0, 3, 6    rows 1, 4    rows 2, 5
//
// A CPU's are rows 0, 1, 2; 3, 4, 5; and 6, which suits its caches.
//
// The last stage adds up the partial sums of each element. If an element has
// very many, a stage in between first adds them up in bunches. All of this
// follows from the sizes and the schedule, so the bits of a sum do too.

#ifndef LANEWISE_RUNTIME_SUMPLAN_H
#define LANEWISE_RUNTIME_SUMPLAN_H

#include "runtime/Definitions.h"
#include "runtime/Teams.h"

namespace lanewise::simt {

enum class Stage { Work, Bunches, Totals };

/// A workspace's address is a multiple of this.
inline constexpr unsigned workspaceAlignment = 16;

/// A thread stores this many partial sums at once. So that a wave's store fills
/// whole cache lines, the workspace holds those of several vectors
/// together, and then their next ones.
inline constexpr unsigned floatsAtOnce = 4;
unsigned countInterleavedVectors(const Schedule &schedule);

/// One digit of a partial sum's number.
struct SumAxis {
  /// Batch, Row or Head. The last counts `countUnits` for each head.
  Source source;
  Formula size;
  /// Whether the tensor has this digit. Otherwise it is summed over.
  bool isKept = false;
  /// A digit of the strip's first row is `row / divisor % radix`.
  Formula divisor = 1;
  Formula radix;
};

/// The partial sums of one tensor, as f32 [places, terms, parts, columns].
struct Partials {
  const IndexMap &mapIn(const Layout &layout) const {
    return layout.tensors[tensor];
  }

  size_t tensor = 0;
  /// Outermost first. The kept ones make the place, and the others the term.
  std::vector<SumAxis> axes;
  /// Only strips that start before this row have partial sums.
  Formula rows;
  Formula places, terms;
  /// The vectors of a part, and its floats with their padding. Both are 1 if
  /// the tensor has no columns.
  Formula vectors = 1, partFloats = 1;
  /// In floats, where the partial sums start, and where the bunches' sums do.
  Formula start, bunchesStart;
  /// A bunch has 2^bunchLog2 terms. Their number is 0 if that stage is left
  /// out, and then the last stage adds up the terms themselves.
  Formula bunchLog2, bunches;
  /// For each of the two later stages, the size of the team that adds up one
  /// vector, as an exponent.
  Formula teamLog2[2];
  /// And the threads that it needs in all.
  Formula threads[2];
};

struct SumPlan {
  /// They use only the launch's sizes.
  std::vector<Definition> definitions;
  /// The rows between one of a strip and the next.
  Formula step;
  /// A CPU's strip is a run instead: of up to `stripRows` rows that are as
  /// close as they can be. `step` then only numbers the strips.
  Formula rowsApart = 1, stripRows = 1;
  /// If set, strips stay within stretches of this many rows, because a summed
  /// tensor has an element for each stretch.
  std::optional<Formula> stretch;
  Formula stretches = 1;
  std::vector<Partials> partials;
  /// It starts with f32 [batches, rows, Schedule::rowTotals].
  Formula workspaceBytes;
};

/// Nothing, if no tensor is a sum.
std::optional<SumPlan> planSums(const Layout &layout, const Schedule &schedule);

/// False if the sums have no digit of the row in common that they lack. Then a
/// strip is a single row.
bool walksStrips(const Layout &layout);

/// How wide a block is that packs strips of `rowThreads`. It lives as long as
/// the launch, and so would its idle threads, so a wide row is cut into waves.
Formula chooseStripWidth(const Formula &rowThreads);

/// How many partial sums one head gives to `map`, or one row in a kernel
/// without heads. If the tensor has no columns, each vector gives its own.
Formula countUnits(const IndexMap &map, const Layout &layout,
                   const Schedule &schedule, size_t group);

/// The threads in a block of the later stages.
unsigned countSummingThreads(const Schedule &schedule);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_SUMPLAN_H
