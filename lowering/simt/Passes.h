// The passes that every SIMT back end shares.

#ifndef LANEWISE_LOWERING_SIMT_PASSES_H
#define LANEWISE_LOWERING_SIMT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise::simt {

#define GEN_PASS_DECL
#include "lowering/simt/Passes.h.inc"

/// What a back end tells the lowering about its chips.
using ScheduleOptions = ChooseSchedulePassOptions;

/// The pipeline lw-distribute: from kernels to the functions that threads run.
void addDistributePasses(mlir::OpPassManager &passes,
                         const ScheduleOptions &options);

/// That pipeline, and each of its passes.
void registerDistributePasses();

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_PASSES_H
