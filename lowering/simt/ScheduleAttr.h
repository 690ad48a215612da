// A schedule in the IR.

#ifndef LANEWISE_LOWERING_SIMT_SCHEDULEATTR_H
#define LANEWISE_LOWERING_SIMT_SCHEDULEATTR_H

#include "lanewise/runtime/Schedule.h"
#include "mlir/IR/Operation.h"

#define GET_ATTRDEF_CLASSES
#include "lowering/simt/Attributes.h.inc"

namespace lanewise::simt {

/// Of a kernel, or of the function made from one.
std::optional<Schedule> getSchedule(mlir::Operation *op);
void setSchedule(mlir::Operation *op, const Schedule &schedule);

/// The functions in `module` that lw-build-threads made, with their schedules.
llvm::SmallVector<std::pair<mlir::Operation *, Schedule>>
findThreadFunctions(mlir::Operation *module);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_SCHEDULEATTR_H
