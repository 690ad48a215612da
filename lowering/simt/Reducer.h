// The fixed tree of a reduction: a vector in halves, a thread's vectors in
// order, then the threads in pairs.

#ifndef LANEWISE_LOWERING_SIMT_REDUCER_H
#define LANEWISE_LOWERING_SIMT_REDUCER_H

#include "lowering/simt/Thread.h"

namespace lanewise::simt {

/// Integers stand for magnitudes, and are combined by their maximum.
mlir::Value combine(ThreadBuilder &emit, Combiner combiner, mlir::Value a,
                    mlir::Value b);

/// Its partial results are scalars, of a type that it chooses.
class Reducer {
public:
  Reducer(ThreadBuilder &emit, lw::ReduceOp op);

  /// The value of the body that it takes.
  mlir::Value source() const { return operand; }

  mlir::Value identity() const;
  mlir::Value combine(mlir::Value a, mlir::Value b) const {
    return simt::combine(emit, combiner, a, b);
  }

  /// The source's values, as a vector of partial results.
  mlir::Value enter(mlir::Value values, unsigned length) const;
  mlir::Value overVector(mlir::Value partials) const;
  /// Each run of 2^`threadsLog2` threads, which are at most `mostThreads`.
  mlir::Value overThreads(mlir::Value partial, Int threadsLog2,
                          unsigned mostThreads) const;
  /// The total as the body sees it.
  mlir::Value leave(mlir::Value total) const;

  /// A loop carries a sum in f64. In f32 its error would grow with the number
  /// of trips, and not with their logarithm.
  mlir::Value toCarried(mlir::Value partial) const;
  mlir::Value fromCarried(mlir::Value carried) const;

private:
  ThreadBuilder &emit;
  Combiner combiner;
  /// The bits of magnitudes are in their order, with NaN last. So the largest
  /// takes one integer instruction, which no float instruction of AMD's does.
  bool comparesBits;
  mlir::Value operand;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_REDUCER_H
