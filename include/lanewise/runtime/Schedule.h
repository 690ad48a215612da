// How a kernel's elements are shared out among threads.
//
// A row is cut into *spans*: a whole row, a head, a group of columns, or just
// as many columns as a few threads hold. A *team* of neighbouring threads takes
// each span, and its threads take the span's vectors in turn. With teams of 2,
// `vectorColumns` 8 and `vectorsPerThread` 2, a row's columns go to threads as
//
//   columns   0-7   8-15   16-23   24-31 | 32-39   40-47 ...
//   thread     0      1      0       1   |   2       3
//
// A block's threads form a rectangle of rows by threads of a row. Its shape is
// chosen at launch, so that narrow rows fill a block as well as wide ones do.

#ifndef LANEWISE_RUNTIME_SCHEDULE_H
#define LANEWISE_RUNTIME_SCHEDULE_H

namespace lanewise::simt {

/// The widest load or store.
inline constexpr unsigned vectorBytes = 16;
/// The columns of a GPU's longest vector.
inline constexpr unsigned maxVectorColumns = 8;

/// The threads that every chip runs in step, and that can exchange registers.
inline constexpr unsigned waveThreads = 32;

/// The block of a kernel that reduces whole rows, if a wave or less takes each.
inline constexpr unsigned narrowRowsBlock = 128;

/// Its numbers of threads, columns, vectors and heads are powers of two.
struct Schedule {
  /// 0 for no threads at all: the function does each thread's work in a loop.
  /// Where a team takes a whole row, this is the most that a block has, and
  /// may be any number of waves.
  unsigned blockThreads = 0;
  unsigned vectorColumns = 1;
  /// What a thread holds at once. A span that needs more is loaded again for
  /// each round of reductions.
  unsigned vectorsPerThread = 1;
  /// The size of a team whose threads exchange nothing. With heads it is 1, and
  /// such a team has a thread for each vector of a head.
  unsigned vectorSpacing = 1;
  unsigned headsPerThread = 1;
  /// Whether columns may be left after the last whole vector.
  bool hasTail = false;
  /// Whether the kernel looks at its tensors' addresses and strides, because
  /// the chip faults on a misaligned vector.
  bool testsAlignment = false;

  /// The size of a team whose threads exchange values, or else 0. A whole row's
  /// team is at least this large, and grows with the width, up to the block.
  unsigned teamThreads = 0;
  /// The columns that such a team takes, or 0 for a whole row or head.
  unsigned spanColumns = 0;
  /// The most registers that a thread should get, or 0 for no limit.
  unsigned registerLimit = 0;
  /// Whether a launch whose rows have no gaps between them runs as one long
  /// row. Narrow rows would otherwise be mostly tail.
  bool mergesRows = false;
  /// Whether one copy of the body serves all launches. Otherwise those that
  /// need only whole, aligned vectors have a copy of their own.
  bool hasOnePath = false;

  /// The chip that strips and prefetches are sized for: how many threads one
  /// multiprocessor holds, and how many of those there are. They are constants
  /// of the target, so results do not depend on the card.
  unsigned residentThreads = 0;
  unsigned multiprocessors = 0;
  /// Whether a team asks the cache for a later row before it works on its own.
  bool prefetches = false;
  /// Whether tensors that are touched once are marked so for the cache.
  bool streams = false;
  /// Whether blocks go to the chip's dies in turn. A row then gets an odd
  /// number of them, so that its short last block does not favour some dies.
  bool spreadsBlocks = false;
  /// Whether a block is exactly as wide as a narrow row, and not a power of
  /// two. That leaves fewer threads idle, and costs each a multiplication.
  bool packsRows = false;
  /// With sums and a team for each whole row: the row's reductions, whose
  /// results may have to wait in the workspace. The lowering counts them.
  unsigned rowTotals = 0;
  /// Whether the first arguments are in registers when a wave starts. Those
  /// that a thread needs before its first load then come first.
  bool preloadsArguments = false;

  bool isSerial() const { return blockThreads == 0; }
  /// Otherwise a launch may take fewer threads for a block.
  bool hasFixedBlock() const { return residentThreads == 0; }
  bool exchanges() const { return teamThreads > 0; }
};

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_SCHEDULE_H
