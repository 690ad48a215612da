// What one thread knows: the kernel's arguments, and where its elements are.

#ifndef LANEWISE_LOWERING_SIMT_THREAD_H
#define LANEWISE_LOWERING_SIMT_THREAD_H

#include "lowering/simt/Constraints.h"
#include "lowering/simt/ThreadBuilder.h"
#include "runtime/LaunchShape.h"

#include "mlir/IR/IRMapping.h"

namespace lanewise::simt {

/// An index as a 64-bit part that a block shares and a 32-bit part for the
/// lane. Kept apart, the 64-bit arithmetic runs on a GPU's scalar unit.
struct Index {
  Int block;
  Int lane;

  Int whole() const { return block + lane.resize(64); }
  Int isBelow(Int count) const {
    return lane.resize(64).isSignedBelow(count - block);
  }
};

/// Neighbouring columns of one row and head, on which the body runs at once.
struct Piece {
  Index column;
  /// Within its group. Null in a kernel without heads.
  Int head;
  /// In a team without heads: which of the row's spans it is in, and how many
  /// of that span's columns are left from `column` on, as a signed i32.
  Index span;
  Int left;
  /// In a team, `column` is `start` plus `passed`, which all threads share. So
  /// a thread's pieces have one base address.
  Index start;
  Int passed;
  /// Whether it stores what the whole span shares, if its thread is the first.
  Int leads;
  /// Whether it is known to have all of its columns or none.
  bool isWhole = false;
  /// In a team with heads: a column that no thread's piece reaches.
  int64_t end = INT64_MAX;
};

/// The pieces that a thread loads together. Without teams, one that would lie
/// outside the tensors repeats the first instead, which needs no branch.
struct Batch {
  llvm::SmallVector<Piece> pieces;
  /// The columns of each piece.
  unsigned length = 1;
  /// Whether each access is known to be aligned to `Schedule::accessBytes`.
  bool isAligned = false;
};

struct Thread {
  ThreadBuilder &emit;
  lw::KernelOp kernel;
  Signature signature;
  Schedule schedule;
  llvm::StringMap<mlir::Value> arguments;
  /// The body's values that the whole launch shares.
  mlir::IRMapping uniforms;
  Index row;
  /// Whether the code being written is for launches that need only whole,
  /// aligned vectors, and whose rows fit a block's registers.
  bool isRegular = false;
  /// Null unless the kernel has batches.
  Int batch;
  /// Two groups of heads share one copy of the code if `inFirstGroup` is set.
  /// Otherwise the code being written is for `headGroup`.
  Int inFirstGroup;
  size_t headGroup = 0;

  Int get(ArgumentKind kind, std::string_view owner = "") const {
    return emit.wrap(arguments.at(argumentName(kind, owner)));
  }
  AddressMap mapOf(const View &view) const {
    return addressMapOf(view, signature);
  }
  Int countHeads(const HeadSet &group) const {
    return get(ArgumentKind::Heads, group.leader).resize(32);
  }
  /// The heads of one share, of `count` in all. The last fills up the share.
  llvm::SmallVector<Int> findHeads(Int share, Int count) const {
    llvm::SmallVector<Int> heads = {share * schedule.headsPerThread};
    for (unsigned step = 1; step < schedule.headsPerThread; ++step)
      heads.push_back((heads.front() + step).min(count - 1));
    return heads;
  }
  bool takesWholeRows() const {
    return schedule.hasTeams() && schedule.spanColumns == 0 &&
           findHeadSets(signature).empty();
  }
  Int getWidth() const {
    int64_t fixed = signature.options.width;
    return fixed ? emit.constant(64, fixed) : get(ArgumentKind::Width);
  }
};

/// A thread's place in a row.
struct Slot {
  Index index;
  /// How many slots wide the block is, as an exponent. 0 without threads.
  Int blockSlotsLog2;
  /// Whether the thread's row exists. Where a block must stay together, a
  /// thread without one follows the block's first row, and stores nothing.
  Int hasRow;
};

/// Sets the thread's batch and row, and calls `body` with its slot. Without
/// threads, it loops over all rows and `countSlots()` slots.
void forEachSlot(Thread &thread, llvm::function_ref<Int()> countSlots,
                 llvm::function_ref<void(const Slot &)> body);

/// Emits all of a thread's work, in a schedule without teams or with them.
void emitSlots(Thread &thread);
void emitTeams(Thread &thread);

/// Loads the batch, runs the body on each piece, and stores the results.
void emitBatch(const Thread &thread, const Batch &batch);

/// The value of `op` for one of the batch's pieces.
mlir::Value emitRandomBits(const Thread &thread, lw::RandomOp op,
                           const Batch &batch, unsigned pieceIndex);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREAD_H
