// The partial sums that a thread forms down its strip of rows, and their places
// in the workspace. runtime/SumPlan.h describes the whole.

#ifndef LANEWISE_LOWERING_SIMT_PARTIALSUMS_H
#define LANEWISE_LOWERING_SIMT_PARTIALSUMS_H

#include "lowering/simt/Body.h"
#include "lowering/simt/Team.h"

namespace lanewise::simt {

/// A list of partial sums has, for each piece and each head, one vector for
/// each store to a sum.
class PartialSums {
public:
  using Values = ThreadBuilder::Values;

  PartialSums(const Thread &thread, const Team &team);

  Values zeros(size_t pieces) const;
  /// Adds what `body` stores to its own part of such a list.
  Values add(mlir::ValueRange before, const PieceBody &body,
             const Piece &piece) const;

  Values read(llvm::ArrayRef<Piece> pieces) const;
  void write(llvm::ArrayRef<Piece> pieces, mlir::ValueRange sums) const;

private:
  struct Store {
    lw::StoreOp op;
    const IndexMap *map;
    unsigned length;
  };

  /// Where the part starts that has the piece's partial sums.
  mlir::Value locate(const Store &store, const Piece &piece, Int head) const;
  Int hasPlace(const Store &store, const Piece &piece) const;

  const Thread &thread;
  const Team &team;
  ThreadBuilder &emit;
  llvm::SmallVector<Store> stores;
};

/// Accesses to aligned vectors of f32. A masked load gives zeros.
mlir::Value loadFloats(ThreadBuilder &emit, mlir::Value pointer, Int mask,
                       unsigned length);
void storeFloats(ThreadBuilder &emit, mlir::Value floats, mlir::Value pointer,
                 Int mask);

/// Accesses to the vector at `column`, in the partial sums that start at
/// `part`.
mlir::Value loadPartials(const Thread &thread, mlir::Value part, Int column,
                         Int mask, unsigned length);
void storePartials(const Thread &thread, mlir::Value floats, mlir::Value part,
                   Int column, Int mask);

/// The stages that add the partial sums up, and write the summed tensors.
/// `isLast` is false in the one that adds up bunches.
void emitTotals(const Thread &thread, Int isLast);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_PARTIALSUMS_H
