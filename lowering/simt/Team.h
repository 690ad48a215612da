// A team of threads, and the span of columns that it takes.

#ifndef LANEWISE_LOWERING_SIMT_TEAM_H
#define LANEWISE_LOWERING_SIMT_TEAM_H

#include "lowering/simt/Thread.h"

namespace lanewise::simt {

struct Team {
  /// The thread's place in the team, and the team's size as an exponent.
  Int lane;
  Int threadsLog2;
  /// The most threads that it can have.
  unsigned mostThreads = 1;
  /// Which of the row's spans it takes. Not set for heads.
  Index span;
  /// Of a full span, or 0 for a whole row.
  int64_t columns = 0;
  /// The heads that it takes; one null head in a kernel without any.
  llvm::SmallVector<Int> heads = {Int()};
  /// As in Slot.
  Int hasRow;

  bool hasHeads() const { return bool(heads.front()); }
};

/// Runs the body on the team's span.
void emitSpan(const Thread &thread, const Team &team);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_TEAM_H
