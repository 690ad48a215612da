#include "tools/lanewise/Output.h"
#include "support/Files.h"

#include <unistd.h>

using namespace lanewise;

Status tool::writeOutput(const std::string &path, llvm::StringRef contents,
                         bool isBinary) {
  if (path != "-")
    return writeFile(path, contents);
  if (isBinary && llvm::outs().is_displayed())
    return invalidArgument("the output is binary; give -o FILE or a pipe");
  llvm::outs() << contents;
  return {};
}

llvm::raw_ostream &tool::reportStream(const std::string &outputPath) {
  bool isTaken =
      outputPath == "-" || descriptorNamed(outputPath) == STDOUT_FILENO;
  return isTaken ? llvm::errs() : llvm::outs();
}

void tool::printWarnings(llvm::ArrayRef<std::string> warnings) {
  for (const std::string &warning : warnings)
    llvm::errs() << "lanewise: warning: " << warning << "\n";
}
