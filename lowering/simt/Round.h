// The body's work on the vectors that a thread holds at once.

#ifndef LANEWISE_LOWERING_SIMT_ROUND_H
#define LANEWISE_LOWERING_SIMT_ROUND_H

#include "ir/PostOrder.h"
#include "lowering/simt/Accesses.h"

namespace lanewise::simt {

/// What a thread knows of its team's span.
struct Span {
  const Thread &thread;
  const Team &team;
  Addresses addresses;
  /// For each head, the reductions over the span that have been done.
  llvm::SmallVector<llvm::DenseMap<mlir::Value, mlir::Value>> totals;

  bool isReducedBy(mlir::Operation *op) const;
  /// The ops whose values the reductions take.
  OpList findSources(llvm::ArrayRef<lw::ReduceOp> reductions) const;
  /// `roots`, and what they need beside those reductions.
  OpList findNeeded(llvm::ArrayRef<mlir::Operation *> roots) const;
};

/// Some of the thread's pieces, for each of its heads. All of their loads come
/// before any store, so they are in flight together, and running in place is
/// safe.
class Round {
public:
  using Values = ThreadBuilder::Values;

  Round(const Span &span, llvm::ArrayRef<Piece> pieces,
        llvm::ArrayRef<mlir::Operation *> needed);

  /// For each reduction and each head, the partial result of these pieces.
  Values reduce(llvm::ArrayRef<lw::ReduceOp> reductions);
  void store(llvm::ArrayRef<mlir::Operation *> stores);

private:
  OpList findMissing(llvm::ArrayRef<mlir::Operation *> roots) const;
  void compute(mlir::Operation *op, PieceBody &body);
  void compute(llvm::ArrayRef<mlir::Operation *> ops);
  void computeWherePresent(OpList ops);
  Values reducePieces(llvm::ArrayRef<lw::ReduceOp> reductions);
  void reduceInnerGroups(lw::ReduceOp op);

  const Span &span;
  ThreadBuilder &emit;
  llvm::SmallVector<Piece> pieces;
  Accesses accesses;
  /// For each piece in turn, one for each head.
  std::vector<PieceBody> bodies;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_ROUND_H
