// Runs a kernel on memory that shows a write outside its tensors.

#ifndef LANEWISE_VERIFY_CHECK_GUARDEDRUN_H
#define LANEWISE_VERIFY_CHECK_GUARDEDRUN_H

#include "lanewise/runtime/Launch.h"
#include "verify/check/Views.h"

namespace lanewise::check {

/// Spreads `tensors`, which have `sizes`, over memory with `gap` unused
/// elements after each step of each stride, and a margin at both ends. Runs
/// there, and copies the tensors back. Gives the number of unused elements that
/// changed.
Result<uint64_t> runGuarded(Executable &executable, const Signature &signature,
                            const Sizes &sizes, const ScalarValues &scalars,
                            TensorMap &tensors, int64_t gap, DeviceMath math);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_GUARDEDRUN_H
