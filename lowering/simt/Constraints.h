// What a kernel asks of its schedule. lw-choose-schedule keeps to these rules,
// and the verifier holds any other schedule to them.

#ifndef LANEWISE_LOWERING_SIMT_CONSTRAINTS_H
#define LANEWISE_LOWERING_SIMT_CONSTRAINTS_H

#include "lanewise/ir/Dialect.h"
#include "runtime/Schedule.h"

namespace lanewise::simt {

inline constexpr unsigned maxVectorColumns = 8;
/// The most vectors, or heads, that a thread takes.
inline constexpr unsigned maxCopies = 128;
/// One Threefry call serves columns this far apart.
inline constexpr unsigned threefrySpacing = 16;

bool isBlockSize(unsigned threads);
bool draws(lw::KernelOp kernel, lw::Generator generator);

/// What the columns of a vector must divide, or 0 if they are free.
int64_t findColumnGrain(const Signature &signature);
/// Whether columns can be left after the last whole vector.
bool needsTail(const KernelOptions &options, unsigned columns);

mlir::LogicalResult verifyFit(const Schedule &schedule, lw::KernelOp kernel);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_CONSTRAINTS_H
