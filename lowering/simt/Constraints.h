// What a kernel asks of its schedule. lw-choose-schedule keeps to these rules,
// and the verifier holds any other schedule to them.

#ifndef LANEWISE_LOWERING_SIMT_CONSTRAINTS_H
#define LANEWISE_LOWERING_SIMT_CONSTRAINTS_H

#include "lanewise/ir/Dialect.h"
#include "runtime/Teams.h"

namespace lanewise::simt {

/// A CPU's vector fills two registers of AVX-512, or four of AVX2. It is the
/// same on every host, and so is the order of a sum.
inline constexpr unsigned serialVectorColumns = 32;
/// The most vectors, or heads, that a thread takes.
inline constexpr unsigned maxCopies = 128;
/// One Threefry call serves columns this far apart.
inline constexpr unsigned threefrySpacing = 16;

/// The largest group that can lie within a span: a vector for each of a wave's
/// threads.
inline constexpr unsigned maxInnerGroup = maxVectorColumns * waveThreads;

bool isBlockSize(unsigned threads);

/// Whether the width is fixed, and the results would be the same with any
/// other.
bool canMergeRows(lw::KernelOp kernel);

/// The columns that a kernel's threads must share.
struct Sharing {
  /// The largest scope: a group's size, 0 for a row or head, or nothing.
  std::optional<int64_t> span;
  /// The size of the groups within that, or 0.
  int64_t innerGroup = 0;
};

/// Emits an error if teams cannot serve the kernel's scopes.
mlir::FailureOr<Sharing> findSharing(lw::KernelOp kernel);

/// The fewest columns that fill whole bytes of every view.
unsigned findPacking(const Layout &layout);
bool draws(lw::KernelOp kernel, lw::Generator generator);

/// What the columns of a vector must divide, or 0 if they are free.
int64_t findColumnGrain(const Layout &layout, bool isAligned);
/// Whether columns can be left after the last whole vector.
bool needsTail(const KernelOptions &options, unsigned columns);

mlir::LogicalResult verifyFit(const Schedule &schedule, lw::KernelOp kernel);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_CONSTRAINTS_H
