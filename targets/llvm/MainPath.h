// Finds the instructions that a thread usually runs.

#ifndef LANEWISE_TARGETS_LLVM_MAINPATH_H
#define LANEWISE_TARGETS_LLVM_MAINPATH_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace lanewise {

/// Names each block by whether it lies on the rare side of a weighted branch.
/// Verbose assembly repeats those names.
void markMainPath(llvm::Module &module);

/// Such assembly, without its rare blocks.
std::string keepMainPath(llvm::StringRef assembly);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_MAINPATH_H
