// A sum that is formed in the same pass as the reduction that it depends on,
// its *leader*. Each round takes a provisional value for the leader, and the
// sum is corrected once the true one is known.

#ifndef LANEWISE_LOWERING_SIMT_RUNNINGSUM_H
#define LANEWISE_LOWERING_SIMT_RUNNINGSUM_H

#include "lowering/simt/Team.h"

#include <memory>

namespace lanewise::simt {

class RunningSum {
public:
  using Values = ThreadBuilder::Values;

  /// If `isOnlyRound`, the leader's value is final from the start, and the sum
  /// gets the bits that it would have in a pass of its own.
  static std::unique_ptr<RunningSum>
  create(const Thread &thread, lw::ReduceOp leader, Int isOnlyRound);
  virtual ~RunningSum() = default;

  /// What a loop carries before its first round.
  virtual Values start() const = 0;
  /// Updates `carried` for a round of `pieces`, whose own result for the leader
  /// is `seen`. Gives the provisional value.
  virtual mlir::Value enter(Values &carried, mlir::Value seen,
                            llvm::ArrayRef<Piece> pieces) const = 0;
  /// The first carried value is the f64 that the rounds add their sums to. This
  /// gives the thread's part of the true sum, as an f32.
  virtual mlir::Value finish(mlir::ValueRange carried,
                             mlir::Value leader) const = 0;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_RUNNINGSUM_H
