// Reads a kernel of sfpu ops into the graph that code generation works on.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H

#include "targets/tensix/codegen/Graph.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace lanewise::tensix {

/// `module` holds one kernel, after the back end's passes.
Result<Body> readBody(mlir::ModuleOp module);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H
