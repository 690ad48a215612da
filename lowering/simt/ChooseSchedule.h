// Picks the schedule for a kernel.

#ifndef LANEWISE_LOWERING_SIMT_CHOOSESCHEDULE_H
#define LANEWISE_LOWERING_SIMT_CHOOSESCHEDULE_H

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/Passes.h"

namespace lanewise::simt {

Schedule chooseSchedule(lw::KernelOp kernel, const Machine &machine);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_CHOOSESCHEDULE_H
