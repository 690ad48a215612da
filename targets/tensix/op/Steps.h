// Describes to a ttnn op's Python what a kernel's calls take and give.

#ifndef LANEWISE_TARGETS_TENSIX_OP_STEPS_H
#define LANEWISE_TARGETS_TENSIX_OP_STEPS_H

#include "targets/tensix/output/Routine.h"

namespace lanewise::tensix {

/// Python would read "-0" as the integer 0, and "inf" as a name.
std::string spellFloat(double value);
inline const char *spellBool(bool value) { return value ? "True" : "False"; }

/// Defines `_CODES`, with each routine's header.
std::string printCodes(llvm::ArrayRef<Routine> routines);

/// The arguments of `_Kernel` that say how Dst is used, and what the passes of
/// each group are. A tensor called x must be `_t_x`.
std::string printWork(llvm::ArrayRef<Routine> routines,
                      const Signature &signature);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OP_STEPS_H
