// The header that goes into a tt-metal compute kernel.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_HEADER_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_HEADER_H

#include "lanewise/ir/Signature.h"
#include "targets/tensix/TileProgram.h"

namespace lanewise::tensix {

/// Every step must be encodable.
std::string printHeader(const TileProgram &program, const Signature &signature,
                        CallCost cost);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_HEADER_H
