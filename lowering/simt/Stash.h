// The CPU makes a pass over a row for each phase. A costly value that a later
// phase needs too waits on the stack, for as many columns as there is room.

#ifndef LANEWISE_LOWERING_SIMT_STASH_H
#define LANEWISE_LOWERING_SIMT_STASH_H

#include "lowering/simt/Round.h"

namespace lanewise::simt {

class Stash {
public:
  /// It stays empty unless one thread takes whole rows.
  Stash(const Thread &thread, const Team &team);

  /// Gives the round those values among `needed` that earlier passes saved.
  void restore(Round &round, const Piece &piece,
               llvm::ArrayRef<mlir::Operation *> needed) const;
  /// Saves the values that the round is the first to compute.
  void save(const Round &round, const Piece &piece);

private:
  const Thread &thread;
  /// Those that have not been saved yet.
  OpList waiting;
  /// Each saved value's buffer. It ends in a spare vector, which takes the
  /// columns that do not fit.
  llvm::MapVector<mlir::Operation *, mlir::Value> buffers;
  unsigned columns = 0;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_STASH_H
