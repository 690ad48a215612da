// Finds the fastest way to compile a body.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H

#include "targets/tensix/codegen/Assemble.h"

namespace lanewise::tensix {

/// Fails if Dst has no room for the values that must spill.
Result<Plan> choosePlan(const Body &body);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_GENERATE_H
