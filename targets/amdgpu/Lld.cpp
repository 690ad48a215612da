// Runs ld.lld as a child process. As a library, lld is not thread-safe and
// resets the host's LLVM options.

#include "support/Files.h"
#include "support/Text.h"
#include "targets/amdgpu/Linker.h"
#include "llvm/Support/Program.h"

using namespace lanewise;

Status amdgpu::runLld(const std::string &folder) {
  static constexpr const char *linker = LANEWISE_LLVM_BIN_DIR "/ld.lld";
  std::string log = folder + "/log", failure;
  // The linker would replace each % in the path of an output that it opens.
  int status = llvm::sys::ExecuteAndWait(
      linker,
      {linker, "-shared", "--threads=1", folder + objectFile, "-o", "-"},
      std::nullopt, {llvm::StringRef(), folder + codeFile, log}, 0, 0,
      &failure);
  if (status == 0)
    return {};
  if (Result<std::string> text = readTextFile(log); text.ok())
    failure += *text;
  return {StatusCode::IoError,
          formatText("cannot link with {0}, of the package lld-22: {1}", linker,
                     llvm::StringRef(failure).trim())};
}
