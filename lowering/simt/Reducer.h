// The fixed tree of a reduction: a vector in halves, a thread's vectors in
// order, then the threads in pairs. A CPU leaves the last halvings to the end.

#ifndef LANEWISE_LOWERING_SIMT_REDUCER_H
#define LANEWISE_LOWERING_SIMT_REDUCER_H

#include "ir/PostOrder.h"
#include "lowering/simt/Thread.h"

namespace lanewise::simt {

/// Integers stand for the keys of floats, and are combined by their maximum.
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

/// Its partial results are of a type that it chooses: scalars on a GPU, and
/// vectors on a CPU.
class Reducer {
public:
  Reducer(const Thread &thread, lw::ReduceOp op);

  mlir::Value identity() const { return inLanes(scalarIdentity()); }
  /// A scalar, in the shape of a partial result.
  mlir::Value inLanes(mlir::Value scalar) const;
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
  /// An unsigned integer that stands for a float. The largest key wins, and a
  /// NaN's is above all others.
  enum class Key {
    None,
    Magnitude,
    /// The distance from the reduction's identity, in floats. It spares x86 six
    /// instructions for a maximum that keeps NaN.
    Rank,
  };

  mlir::Value scalarIdentity() const;
  mlir::Value toKey(mlir::Value floats) const;

  ThreadBuilder &emit;
  Combiner combiner;
  Key key = Key::None;
  /// The length of a partial result, or 0 for a scalar.
  unsigned lanes = 0;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_REDUCER_H
