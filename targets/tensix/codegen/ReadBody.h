// Reads a kernel of sfpu ops into the graph that code generation works on.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H

#include "lanewise/ir/Dialect.h"
#include "targets/tensix/codegen/Graph.h"

namespace lanewise::tensix {

/// `kernel` has been through the back end's passes.
Result<Body> readBody(lw::KernelOp kernel);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_READBODY_H
