// The passes from a built kernel to a target's code, for those who run their
// own pass manager.

#ifndef LANEWISE_EMIT_PIPELINE_H
#define LANEWISE_EMIT_PIPELINE_H

#include "lanewise/targets/Backend.h"

namespace lanewise {

const Backend &backendOf(const Target &target);

/// Up to what Format::Lowered prints.
void addLoweringPasses(mlir::OpPassManager &passes, const Target &target);

/// Adds Lanewise's dialects to `registry`. Makes its passes, and the pipeline
/// `lanewise-<target>` for each target, known to MLIR's pipeline parser.
void registerLanewise(mlir::DialectRegistry &registry);

} // namespace lanewise

#endif // LANEWISE_EMIT_PIPELINE_H
