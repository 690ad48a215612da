// From a kernel of primitives to one of SFPU instructions.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H
#define LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H

#include "lanewise/ir/Dialect.h"
#include "lanewise/targets/tensix/dialect/Dialect.h"
#include "mlir/Pass/Pass.h"

namespace lanewise::tensix {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/targets/tensix/select/Passes.h.inc"

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_PASSES_H
