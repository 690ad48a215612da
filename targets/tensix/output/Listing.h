// A tile program's instructions as text, and as the words that are issued.

#ifndef LANEWISE_TARGETS_TENSIX_OUTPUT_LISTING_H
#define LANEWISE_TARGETS_TENSIX_OUTPUT_LISTING_H

#include "lanewise/runtime/Launch.h"
#include "targets/tensix/output/Routine.h"

namespace lanewise::tensix {

/// Every step must be encodable.
std::string printListing(const TileProgram &program, const Signature &signature,
                         CallCost cost);

/// JSON, with the loops unrolled and the scalars filled in. Stages come as a
/// list, in the manifest's order.
Result<std::string> printWords(llvm::ArrayRef<Routine> routines,
                               const ScalarValues &scalars);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_OUTPUT_LISTING_H
