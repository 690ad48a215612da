// Where a command's results and remarks go.

#ifndef LANEWISE_TOOLS_LANEWISE_OUTPUT_H
#define LANEWISE_TOOLS_LANEWISE_OUTPUT_H

#include "lanewise/support/Status.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

namespace lanewise::tool {

/// The path "-" is standard output, which must be no terminal for binary data.
Status writeOutput(const std::string &path, llvm::StringRef contents,
                   bool isBinary);

/// Standard output, unless the file `outputPath` goes there.
llvm::raw_ostream &reportStream(const std::string &outputPath);

void printWarnings(llvm::ArrayRef<std::string> warnings);

} // namespace lanewise::tool

#endif // LANEWISE_TOOLS_LANEWISE_OUTPUT_H
