// The words that SFPLUT and SFPLUTFP32 read their coefficients from.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_LOOKUPTABLE_H
#define LANEWISE_TARGETS_TENSIX_SELECT_LOOKUPTABLE_H

#include "llvm/ADT/ArrayRef.h"

namespace lanewise::tensix {

/// Three pieces or six, each exact in the instruction's format.
llvm::SmallVector<int32_t> packTable(llvm::ArrayRef<float> slopes,
                                     llvm::ArrayRef<float> intercepts);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_LOOKUPTABLE_H
