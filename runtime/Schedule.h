// How a kernel's elements are shared out among threads.
//
// A row is cut into vectors of `vectorColumns` columns. A *slot* is one
// thread's share of a row: `vectorsPerThread` vectors or, in a kernel with
// heads, the same vector of `headsPerThread` heads. Each column after the last
// whole vector has a slot to itself.
//
// Where columns work together, or addresses need more than that, a *team* of
// neighbouring slots takes a *span*: a group of columns, a head or a whole row.
// Its threads take the span's vectors in turn.
//
// A block's threads form a rectangle of rows by slots. Its shape is chosen at
// launch, so that narrow rows fill a block as well as wide ones do.

#ifndef LANEWISE_RUNTIME_SCHEDULE_H
#define LANEWISE_RUNTIME_SCHEDULE_H

#include "ir/AddressMap.h"

namespace lanewise::simt {

/// The widest load or store.
inline constexpr unsigned vectorBytes = 16;

/// The threads that every chip runs in step, and that can exchange registers.
inline constexpr unsigned waveThreads = 32;

/// Its numbers, but for the span and the registers, are powers of two.
struct Schedule {
  /// 0 for no threads at all: the function loops over rows and slots.
  unsigned blockThreads = 0;
  unsigned vectorColumns = 1;
  /// In a team, a span that needs more than this is loaded again for each
  /// phase.
  unsigned vectorsPerThread = 1;
  /// From one of a thread's vectors to the next, in vectors.
  unsigned vectorSpacing = 1;
  unsigned headsPerThread = 1;
  /// Whether columns may be left after the last whole vector.
  bool hasTail = false;
  /// Whether the kernel looks at its tensors' addresses and strides, and takes
  /// single elements if a vector would be misaligned.
  bool testsAlignment = false;

  /// 0 if there are no teams. A whole row's team is at least this large, and
  /// grows with the width, up to the block.
  unsigned teamThreads = 0;
  /// 0 if a span is a whole row or head.
  unsigned spanColumns = 0;
  /// The most registers that a thread should get, or 0 for no limit.
  unsigned registerLimit = 0;
  /// Whether a launch whose rows have no gaps between them runs as one long
  /// row. Narrow rows would otherwise be mostly tail.
  bool mergesRows = false;
  /// Whether a team's usual code also serves for tails and long rows. Otherwise
  /// launches with those run a second copy of the body.
  bool hasOnePath = false;

  bool isSerial() const { return blockThreads == 0; }
  bool hasTeams() const { return teamThreads > 0; }
  /// The bytes that one access to a view moves, and is aligned to at best.
  unsigned accessBytes(const AddressMap &map, ElementType type) const;
};

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_SCHEDULE_H
