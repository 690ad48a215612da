// From a kernel of primitives to one of SFPU instructions.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H
#define LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H

#include "lanewise/ir/Dialect.h"
#include "mlir/Pass/Pass.h"
#include "targets/tensix/dialect/Dialect.h"

namespace lanewise::tensix {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "targets/tensix/select/Passes.h.inc"

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H
