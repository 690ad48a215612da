// The formulas that size a launch's blocks and grid.

#ifndef LANEWISE_RUNTIME_LAUNCHSHAPE_H
#define LANEWISE_RUNTIME_LAUNCHSHAPE_H

#include "runtime/Abi.h"

namespace lanewise::simt {

LaunchRule makeLaunchRule(const Layout &layout, const Schedule &schedule,
                          const std::optional<SumPlan> &sums);

/// How many rows run as one: all of them, if the schedule merges rows and no
/// tensor has gaps between them.
Formula countMergedRows(const Layout &layout, const Schedule &schedule);

/// The run-time numbers that a thread divides its row by, to find its digits.
/// For the i-th, the kernel takes `reciprocal<i>` and `shift<i>`, with which
/// `row / divisor` is `((row * reciprocal >> 32) + row) >> shift`.
std::vector<Formula> findRowDivisors(const Layout &layout);
inline constexpr const char *reciprocalArgument = "reciprocal";
inline constexpr const char *shiftArgument = "shift";

/// A block is 2^width_log2 threads wide, and each step in the grid's z adds
/// fold_x to its x and fold_y to its y.
inline constexpr const char *widthLog2Argument = "width_log2";
inline constexpr const char *foldXArgument = "fold_x";
inline constexpr const char *foldYArgument = "fold_y";
/// Where a block packs rows, these replace width_log2. A thread's number times
/// the reciprocal, shifted right by its bits, is the thread's row.
inline constexpr const char *blockWidthArgument = "block_width";
inline constexpr const char *blockHeightArgument = "block_height";
inline constexpr const char *widthReciprocalArgument = "width_reciprocal";
inline constexpr unsigned widthReciprocalBits = 20;
/// Where a team takes a whole row: its size, the vectors that each of its
/// threads takes for each of `listWholeRows`, and the block's rows.
inline constexpr const char *rowTripsArguments[] = {"row_trips", "row_trips1"};
/// If its vectors are shifted, a thread may have to take one more.
inline constexpr const char *shiftedTripsArgument = "shifted_trips";
inline constexpr const char *rowThreadsArgument = "row_threads";
inline constexpr const char *heightLog2Argument = "height_log2";
/// How many rows on a team prefetches, unless it walks down a strip.
inline constexpr const char *rowsAheadArgument = "rows_ahead";
/// Where strips stay within stretches of rows, each has this many steps in y.
inline constexpr const char *stretchBlocksArgument = "stretch_blocks";
/// With batches, only this many low bits of z count folds. The others give the
/// batch.
inline constexpr const char *foldsLog2Argument = "folds_log2";

/// In the stages that add up partial sums, a step in z is this many in x.
inline constexpr uint64_t summingFold = 1 << 20;

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_LAUNCHSHAPE_H
