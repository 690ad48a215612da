// A thread as a member of its team, and the vectors that it takes of the team's
// span. A kernel whose columns are independent has teams too, often of one.

#ifndef LANEWISE_LOWERING_SIMT_TEAM_H
#define LANEWISE_LOWERING_SIMT_TEAM_H

#include "lowering/simt/Thread.h"

namespace lanewise::simt {

/// One of a thread's vectors: neighbouring columns on which the body runs at
/// once, for each of the thread's heads.
struct Piece {
  /// The first column is `start` plus `passed`. All threads share `passed`, so
  /// a thread's pieces have one base address.
  Index start;
  Int passed;
  Index column;
  /// Whether any of its columns exists.
  Int isPresent;
  /// Whether all of them do, and if not, how many. Both are null if it has all
  /// of its columns or none.
  Int isWhole;
  Int count;
  /// Whether it stores what the whole span shares, if its thread is the first.
  Int leads;
  /// With heads: a column that this piece reaches in no thread.
  int64_t end = INT64_MAX;
  /// Where heads are joined into a row: the head that it lies in. Its columns
  /// then count from that head's first.
  Int head;
};

struct Team : Place {
  /// The thread's number within the team.
  Int lane;
  /// The team's size, or the most that it can be for a whole row.
  unsigned threads = 1;
  /// The size as an i32. Null unless the threads exchange values.
  Int size;
  /// The thread's first vector in the span, and how far apart its vectors are.
  Int firstVector;
  Int spacing;
  /// Which of the row's spans it takes. Not set for heads.
  Index span;
  /// Of a head or a full span, or else 0.
  int64_t columns = 0;
  /// For a whole row: all its columns, and how many vectors a thread takes.
  Int width, trips;
  /// Whether threads without a first piece have been left behind.
  bool hasFirstPiece = false;
  /// If set, how many columns before the row's first its vectors start.
  Int lag;

  /// The heads that it takes; one null head in a kernel without any. Joined
  /// heads count as one.
  llvm::SmallVector<Int> heads = {Int()};
  /// The groups of heads that the code being written serves. If there are two,
  /// `inFirstGroup` says which the thread has.
  llvm::SmallVector<size_t, 2> groups = {0};
  Int inFirstGroup;

  bool hasHeads() const { return bool(heads.front()); }
};

/// Calls `body` with the thread's team, if there is work for that.
void findTeam(const Thread &thread, const Place &place,
              llvm::function_ref<void(const Team &)> body);

Int hasWholeVectors(const Thread &thread);
/// False only for a whole row that is too long for its team's registers.
Int fitsRegisters(const Thread &thread);
/// Whether a whole row gives each thread so few vectors, in so small a team,
/// that skipping the others would take as long as the work.
Int hasNarrowRows(const Thread &thread);
inline constexpr unsigned narrowRowVectors = 2;

/// `trip` is an i64 that says which of the thread's vectors to take.
Piece makePiece(const Thread &thread, const Team &team, Int trip);

/// Whether the tensor has any of the piece's columns.
Int isCovered(const Thread &thread, const Team &team, const Piece &piece,
              const IndexMap &map);

/// The piece's columns, as a vector of i32.
mlir::Value listColumns(const Thread &thread, const Piece &piece);

/// Calls `body` for each row of the team's strip, and hands its values on.
ThreadBuilder::Values walkStrip(
    const Thread &thread, const Team &team, mlir::ValueRange start,
    llvm::function_ref<ThreadBuilder::Values(const Team &, mlir::ValueRange)>
        body);

/// Runs the body on the team's span.
void emitSpan(const Thread &thread, const Team &team);

/// The value of `op` for one of the pieces that a thread holds.
mlir::Value emitRandomBits(const Thread &thread, const Team &team,
                           lw::RandomOp op, llvm::ArrayRef<Piece> pieces,
                           unsigned index);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_TEAM_H
