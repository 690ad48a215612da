// The body's work on the vectors that a team's thread holds at once.

#ifndef LANEWISE_LOWERING_SIMT_TEAMROUND_H
#define LANEWISE_LOWERING_SIMT_TEAMROUND_H

#include "ir/PostOrder.h"
#include "lowering/simt/TeamAccess.h"

namespace lanewise::simt {

/// What a thread knows of its span.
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
  /// A trip is which of the thread's vectors to take.
  Piece makePiece(Int trip) const;
};

/// Some of the thread's vectors, of each of its heads, which it holds at once.
class Round {
public:
  using Values = ThreadBuilder::Values;

  /// There is one piece for each vector, which all heads take.
  Round(const Span &span, llvm::ArrayRef<Piece> pieces,
        llvm::ArrayRef<mlir::Operation *> needed);

  /// For each reduction and each head, the partial result of these vectors.
  Values reduce(llvm::ArrayRef<lw::ReduceOp> reductions);
  void store(llvm::ArrayRef<mlir::Operation *> stores);

private:
  static Batch makeBatch(const Span &span, llvm::ArrayRef<Piece> pieces);
  OpList findMissing(llvm::ArrayRef<mlir::Operation *> roots) const;
  void compute(mlir::Operation *op, unsigned piece);
  void compute(llvm::ArrayRef<mlir::Operation *> ops);
  void computeWherePresent(OpList ops);
  Values reducePieces(llvm::ArrayRef<lw::ReduceOp> reductions);
  void reduceInnerGroups(lw::ReduceOp op);

  const Span &span;
  ThreadBuilder &emit;
  Batch batch;
  TeamAccess access;
  std::vector<PieceBody> bodies;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_TEAMROUND_H
