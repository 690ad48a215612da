// The formulas that size a launch's blocks and grid.

#ifndef LANEWISE_RUNTIME_LAUNCHSHAPE_H
#define LANEWISE_RUNTIME_LAUNCHSHAPE_H

#include "runtime/Abi.h"

namespace lanewise::simt {

LaunchRule makeLaunchRule(const Signature &signature, const Schedule &schedule);

/// The Derived arguments. A block is 2^slots_log2 slots wide, and each step in
/// the grid's z adds fold_slots to its x and fold_rows to its y.
inline constexpr const char *slotsLog2Argument = "slots_log2";
inline constexpr const char *foldSlotsArgument = "fold_slots";
inline constexpr const char *foldRowsArgument = "fold_rows";
/// With batches, only this many low bits of z count folds. The others give the
/// batch.
inline constexpr const char *foldsLog2Argument = "folds_log2";

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_LAUNCHSHAPE_H
