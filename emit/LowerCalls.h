// Turns lw.call into what upstream's passes can take further.

#ifndef LANEWISE_EMIT_LOWERCALLS_H
#define LANEWISE_EMIT_LOWERCALLS_H

#include "lanewise/ir/Target.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// Compiles each kernel that is called, and leaves the others. `target` is a
/// GPU or the CPU.
std::unique_ptr<mlir::Pass> createLowerCallsPass(const Target &target);

} // namespace lanewise

#endif // LANEWISE_EMIT_LOWERCALLS_H
