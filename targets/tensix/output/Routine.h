// A kernel's programs as its callers see them.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_ROUTINE_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_ROUTINE_H

#include "lanewise/support/Json.h"
#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

struct Routine {
  const TileProgram &program;
  /// The kernel's. A stage has a name of its own, and the two scalars that
  /// place its columns in the row.
  Signature signature;
  CallCost cost;

  bool isStage() const { return program.layout.stage != StageKind::Whole; }
};

/// `number` is the program's place among the kernel's.
Routine makeRoutine(const TileProgram &program, Signature signature,
                    size_t number, CallCost cost);

/// The manifest's entries. Stages are listed, and their cost is that of the
/// sweeps, to which the others add a constant for each row of tiles.
Json describeRoutines(llvm::ArrayRef<Routine> routines);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_ROUTINE_H
