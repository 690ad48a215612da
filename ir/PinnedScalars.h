// Keeps a kernel's arguments the same, whatever its passes find to be dead.

#ifndef LANEWISE_IR_PINNEDSCALARS_H
#define LANEWISE_IR_PINNEDSCALARS_H

#include "llvm/ADT/StringRef.h"

namespace lanewise::lw {

/// Once there is a target, a dictionary on the kernel from the name of each
/// scalar that it was built with to its type.
inline constexpr llvm::StringLiteral scalarsAttrName = "lw.scalars";

} // namespace lanewise::lw

#endif // LANEWISE_IR_PINNEDSCALARS_H
