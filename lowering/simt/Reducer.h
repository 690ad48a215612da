// The fixed tree of a reduction: a vector in halves, a thread's vectors in
// order, then the threads in pairs.

#ifndef LANEWISE_LOWERING_SIMT_REDUCER_H
#define LANEWISE_LOWERING_SIMT_REDUCER_H

#include "ir/PostOrder.h"
#include "lanewise/ir/Dialect.h"
#include "lowering/simt/ThreadBuilder.h"

namespace lanewise::simt {

/// Integers stand for magnitudes, and are combined by their maximum.
mlir::Value combine(ThreadBuilder &emit, Combiner combiner, mlir::Value a,
                    mlir::Value b);
mlir::Value identityOf(ThreadBuilder &emit, Combiner combiner, mlir::Type type);
mlir::Value overVector(ThreadBuilder &emit, Combiner combiner,
                       mlir::Value partials);
/// Combines each of `partials` over a team: see `simt.reduce`.
ThreadBuilder::Values overThreads(ThreadBuilder &emit,
                                  llvm::ArrayRef<Combiner> combiners,
                                  mlir::ValueRange partials, Int threads,
                                  unsigned mostThreads, Int turn = {});

/// `vector`, with `filler` in the columns from `count` on.
mlir::Value fillPastEnd(ThreadBuilder &emit, Int count, mlir::Value vector,
                        mlir::Value filler);

/// The values of the body that a reduction takes. It takes in an absolute value
/// or a product before it, and so has two for a sum of products.
llvm::SmallVector<mlir::Value, 2> sourcesOf(lw::ReduceOp op);
OpList findSources(llvm::ArrayRef<lw::ReduceOp> reductions);

/// Its partial results are scalars, of a type that it chooses.
class Reducer {
public:
  Reducer(ThreadBuilder &emit, lw::ReduceOp op);

  mlir::Value identity() const;
  mlir::Value combine(mlir::Value a, mlir::Value b) const {
    return simt::combine(emit, combiner, a, b);
  }

  /// The partial result of the sources' vectors. If `count` is set, only that
  /// many columns exist.
  mlir::Value enter(ThreadBuilder::Values sources, Int count) const;
  /// The total as the body sees it.
  mlir::Value leave(mlir::Value total) const;

  /// A loop carries a sum in f64. In f32 its error would grow with the number
  /// of trips, and not with their logarithm.
  mlir::Value toCarried(mlir::Value partial) const;
  mlir::Value fromCarried(mlir::Value carried) const;

private:
  ThreadBuilder &emit;
  Combiner combiner;
  bool comparesBits;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_REDUCER_H
