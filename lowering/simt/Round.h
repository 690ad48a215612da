// The body's work on the vectors that a thread holds at once.

#ifndef LANEWISE_LOWERING_SIMT_ROUND_H
#define LANEWISE_LOWERING_SIMT_ROUND_H

#include "lowering/simt/Accesses.h"
#include "lowering/simt/PartialSums.h"

namespace lanewise::simt {

/// What a thread knows of its team's span.
struct Span {
  /// Loads the row's indices, and counts the columns.
  Span(const Thread &thread, const Team &team);

  /// Combines partial results, which come for each reduction and each head,
  /// over the team.
  ThreadBuilder::Values overTeam(llvm::ArrayRef<lw::ReduceOp> reductions,
                                 mlir::ValueRange partials) const;
  /// Does that, and keeps the results as the reductions' totals.
  void settle(llvm::ArrayRef<lw::ReduceOp> reductions,
              mlir::ValueRange partials);

  const Thread &thread;
  const Team &team;
  Addresses addresses;
  /// For each head, the reductions over the span that have been done.
  llvm::SmallVector<llvm::DenseMap<mlir::Value, mlir::Value>> totals;
};

/// Some of the thread's pieces, for each of its heads. All of their loads come
/// before any store, so they are in flight together, and running in place is
/// safe.
class Round {
public:
  using Values = ThreadBuilder::Values;

  /// Loads what `needed` has. If `isOnlyVisit`, no other round takes the
  /// pieces.
  Round(const Span &span, llvm::ArrayRef<Piece> pieces,
        llvm::ArrayRef<mlir::Operation *> needed, bool isOnlyVisit);

  /// If the schedule prefetches, does so for the tensors that were loaded.
  void prefetch();
  /// On the CPU, does so for the tensors that are read, or written, or both.
  void prefetchOnward(Streams streams = {});
  /// The op's value for the first piece and head, or null.
  mlir::Value lookUp(mlir::Operation *op) const {
    return bodies.front().lookUp(op->getResult(0));
  }
  /// In a round of just those, takes that value from `known` if `condition`
  /// holds, and otherwise computes it.
  void takeIf(Int condition, mlir::Operation *op, ThreadBuilder::Arm known);
  /// For each reduction and each head, the partial result of these pieces.
  Values reduce(llvm::ArrayRef<lw::ReduceOp> reductions);
  /// Takes the pieces' partial sums, and gives them with this row added.
  Values store(llvm::ArrayRef<mlir::Operation *> stores,
               mlir::ValueRange sums = {});

private:
  OpList findMissing(llvm::ArrayRef<mlir::Operation *> roots) const;
  void compute(mlir::Operation *op, PieceBody &body);
  void compute(llvm::ArrayRef<mlir::Operation *> ops);
  OpList computeAhead(llvm::ArrayRef<mlir::Operation *> roots);
  Values reducePiece(llvm::ArrayRef<lw::ReduceOp> reductions,
                     const PieceBody &body);
  Values reduceIfPresent(llvm::ArrayRef<lw::ReduceOp> reductions,
                         PieceBody &body,
                         llvm::ArrayRef<mlir::Operation *> ops);
  Int mayPick(lw::ReduceOp op, const PieceBody &body) const;
  void reduceInnerGroups(lw::ReduceOp op);

  const Span &span;
  ThreadBuilder &emit;
  const PhasePlan &plan;
  llvm::SmallVector<Piece> pieces;
  llvm::SmallVector<lw::LoadOp> loads;
  Accesses accesses;
  /// For each piece in turn, one for each head.
  std::vector<PieceBody> bodies;
};

/// Runs the body on a span that is too long for the registers, so that a thread
/// makes `trips` trips. Each pass over the span loads its pieces again.
void emitLongSpan(const Thread &thread, const Team &team, Int trips);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_ROUND_H
