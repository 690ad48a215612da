// What each stage of code generation decided, for `lanewise emit --dump`.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_PLANTEXT_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_PLANTEXT_H

#include "lanewise/targets/Backend.h"
#include "targets/tensix/codegen/Assemble.h"

namespace lanewise::tensix {

/// Unrolling, the places of constants, the schedule and the allocation.
std::vector<Stage> describeStages(const Plan &plan);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_PLANTEXT_H
