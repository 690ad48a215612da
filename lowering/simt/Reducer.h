// The fixed tree of a reduction: a vector in halves, a thread's vectors in
// order, then the threads in pairs.

#ifndef LANEWISE_LOWERING_SIMT_REDUCER_H
#define LANEWISE_LOWERING_SIMT_REDUCER_H

#include "lowering/simt/Team.h"

namespace lanewise::simt {

/// Its partial results are scalars, of a type that it chooses.
class Reducer {
public:
  Reducer(ThreadBuilder &emit, lw::ReduceOp op);

  /// The value of the body that it takes.
  mlir::Value source() const { return operand; }

  mlir::Value identity() const;
  mlir::Value combine(mlir::Value a, mlir::Value b) const;

  /// The source's values, as a vector of partial results.
  mlir::Value enter(mlir::Value values, unsigned length) const;
  mlir::Value overVector(mlir::Value partials) const;
  /// Each run of 2^`threadsLog2` threads, which are at most `mostThreads`.
  mlir::Value overThreads(mlir::Value partial, Int threadsLog2,
                          unsigned mostThreads) const;
  /// As the body sees it.
  mlir::Value leave(mlir::Value total) const;

private:
  mlir::Value overWaves(mlir::Value partial, Int threadsLog2,
                        unsigned mostThreads) const;

  ThreadBuilder &emit;
  Combiner combiner;
  /// The bits of magnitudes are in their order, with NaN last. So the largest
  /// takes one integer instruction, which no float instruction of AMD's does.
  bool comparesBits;
  mlir::Value operand;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_REDUCER_H
