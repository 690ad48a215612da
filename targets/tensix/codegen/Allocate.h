// Gives a scheduled graph its registers.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H

#include "targets/tensix/codegen/Splats.h"
#include "targets/tensix/codegen/Stream.h"

namespace lanewise::tensix {

/// One trip of a call's innermost loop. Its loads and stores have no address
/// mode yet.
struct Trip {
  Stream stream;
  int spillTiles = 0;
  /// If the loop is pipelined, these two are the halves of one of its trips.
  std::optional<Stream> prologue;
  std::optional<Stream> epilogue;

  int cyclesOfCall(int trips) const {
    return prologue ? prologue->cycles() + (trips - 1) * stream.cycles() +
                          epilogue->cycles()
                    : trips * stream.cycles();
  }
};

/// `graph` is `copies` steps of `body`. Fails if `homes` leave some node too
/// few registers, which cannot happen when none of them is a general one.
std::optional<Trip> allocate(const Body &body, const Graph &graph, int copies,
                             const Homes &homes, llvm::ArrayRef<NodeId> order);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_ALLOCATE_H
