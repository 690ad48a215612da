// Gives a scheduled loop its registers.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H

#include "targets/tensix/codegen/LoopProblem.h"

namespace lanewise::tensix {

/// A register for each web. It can fail although no more webs are ever live
/// than there are registers, if some are fixed or live from trip to trip.
std::optional<std::vector<int>> allocate(const LoopProblem &problem,
                                         llvm::ArrayRef<int> times);

/// One trip of a call's innermost loop. Its loads and stores have no address
/// mode yet.
struct Trip {
  Stream stream;
  /// If the loop is pipelined, these two are the halves of one of its trips.
  std::optional<Stream> prologue;
  std::optional<Stream> epilogue;

  int cyclesOfCall(int trips) const {
    return prologue ? prologue->cycles() + (trips - 1) * stream.cycles() +
                          epilogue->cycles()
                    : trips * stream.cycles();
  }
};

/// The tasks, by their places in the trip.
std::vector<int> orderOf(llvm::ArrayRef<int> times);

/// `stride` is how far the Dst counter moves in a trip.
Trip buildTrip(const LoopProblem &problem, const LoopSolution &solution,
               int stride);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H
