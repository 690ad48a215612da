// Runs a body on a team's span, for one row or for a strip of them. A thread
// keeps its pieces in registers through all phases if they fit, and then also
// its partial sums through the strip. Otherwise LongSpans.cpp takes over.

#include "lowering/simt/Round.h"
#include "runtime/LaunchShape.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

static Values runInRegisters(const Thread &thread, const Team &team,
                             ArrayRef<Piece> pieces, ValueRange sums) {
  lw::KernelOp kernel = thread.kernel;
  auto stores = llvm::to_vector_of<Operation *>(kernel.getOps<lw::StoreOp>());
  Span span(thread, team);
  Round round(span, pieces, postOrder(stores), /*isOnlyVisit=*/true);
  round.prefetch();
  round.prefetchOnward();
  for (ArrayRef<lw::ReduceOp> phase : thread.phases.phases)
    span.settle(phase, round.reduce(phase));
  return round.store(stores, sums);
}

static void emitShortSpan(const Thread &thread, const Team &team,
                          int64_t trips) {
  auto pieces = llvm::map_to_vector(llvm::seq(trips), [&](int64_t trip) {
    return makePiece(thread, team, thread.emit.constant(64, trip));
  });
  auto runRow = [&](const Team &onRow, ValueRange sums) {
    return runInRegisters(thread, onRow, pieces, sums);
  };
  if (!thread.sums) {
    runRow(team, {});
    return;
  }
  PartialSums partialSums(thread, team);
  Values sums = partialSums.zeros(pieces.size());
  if (team.strip.task == Strip::Walk)
    sums = walkStrip(thread, team, sums, runRow);
  if (team.strip.task == Strip::AddRow)
    sums = runRow(team, partialSums.read(pieces));
  partialSums.write(pieces, sums);
}

/// Every thread of a team makes as many trips, whether it has columns or not.
void simt::emitSpan(const Thread &thread, const Team &team) {
  const Schedule &schedule = thread.schedule;
  if (!thread.teams.takesWholeRows()) {
    int64_t trips = llvm::divideCeilSigned(
        team.columns, int64_t{team.threads} * schedule.vectorColumns);
    if (trips <= schedule.vectorsPerThread)
      return emitShortSpan(thread, team, trips);
    return emitLongSpan(thread, team, thread.emit.constant(64, trips));
  }
  if (!team.isRegular || team.isLong)
    return emitLongSpan(thread, team, team.trips);
  emitShortSpan(thread, team,
                getConstantIntValue(Value(team.trips))
                    .value_or(team.isNarrow ? narrowRowVectors
                                            : schedule.vectorsPerThread));
}
