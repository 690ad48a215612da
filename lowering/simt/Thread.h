// What one thread knows: the kernel's arguments, and where its elements are.

#ifndef LANEWISE_LOWERING_SIMT_THREAD_H
#define LANEWISE_LOWERING_SIMT_THREAD_H

#include "lowering/simt/Constraints.h"
#include "lowering/simt/ThreadBuilder.h"
#include "runtime/LaunchShape.h"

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
};

/// The pieces that a thread loads together. A piece that would lie outside the
/// tensors repeats the first one instead, which needs no branch.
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
  Index row;
  /// Null unless the kernel has two groups of heads.
  Int inFirstGroup;

  Int get(ArgumentKind kind, std::string_view owner = "") const {
    return emit.wrap(arguments.at(argumentName(kind, owner)));
  }
  AddressMap mapOf(const View &view) const {
    return addressMapOf(view, signature);
  }
  Int getWidth() const {
    int64_t fixed = signature.options.width;
    return fixed ? emit.constant(64, fixed) : get(ArgumentKind::Width);
  }
};

/// Finds the thread's slot, or loops over all slots, and emits their batches.
void emitSlots(Thread &thread);

/// Loads the batch, runs the body on each piece, and stores the results.
void emitBatch(const Thread &thread, const Batch &batch);

/// The value of `op` for one of the batch's pieces.
mlir::Value emitRandomBits(const Thread &thread, lw::RandomOp op,
                           const Batch &batch, unsigned pieceIndex);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREAD_H
