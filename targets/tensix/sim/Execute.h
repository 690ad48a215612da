// What each instruction does to the state, with no regard for timing.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_EXECUTE_H
#define LANEWISE_TARGETS_TENSIX_SIM_EXECUTE_H

#include "lanewise/support/Status.h"
#include "targets/tensix/sim/State.h"

namespace lanewise::tensix {

/// Executes an instruction, other than REPLAY, that `verify` accepts. Fails if
/// the state makes it undefined, or is one that is not modelled.
Status execute(Chip chip, const Instruction &instruction, State &state);

/// The part of `execute` for loads, stores, INCRWC, SETRWC and SETC16.
Status executeAddressing(Chip chip, const Instruction &instruction,
                         State &state);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_EXECUTE_H
