// A kernel as one Python file that runs it through ttnn.generic_op.

#ifndef LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H
#define LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H

#include "targets/tensix/output/Routine.h"

namespace lanewise::tensix {

Result<std::string> printTtnnOp(llvm::ArrayRef<Routine> routines,
                                const Signature &signature);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H
