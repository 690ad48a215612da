// A kernel as one Python file that runs it through ttnn.generic_op.

#ifndef LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H
#define LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H

#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

Result<std::string> printTtnnOp(const TileProgram &program,
                                const Signature &signature, CallCost cost);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OP_TTNNOP_H
