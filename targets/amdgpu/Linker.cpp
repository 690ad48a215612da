#include "targets/amdgpu/Linker.h"

#include "support/Files.h"
#include "support/Text.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace lanewise;
namespace fs = llvm::sys::fs;

Result<std::string> amdgpu::linkCodeObject(std::string_view object) {
  static constexpr const char *linker = LANEWISE_LLVM_BIN_DIR "/ld.lld";
  // LLVM's createUniqueDirectory would replace each % in TMPDIR.
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  folder += "/lanewise-XXXXXX";
  if (!::mkdtemp(const_cast<char *>(folder.c_str())))
    return Status(StatusCode::IoError,
                  "cannot make a temporary folder to link in (see TMPDIR): " +
                      llvm::errnoAsErrorCode().message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = fs::remove_directories(folder); });
  std::string input = (folder + "/kernel.o").str();
  std::string output = (folder + "/kernel.hsaco").str();
  std::string log = (folder + "/log").str();
  LW_TRY(writeFile(input, object));

  std::string failure;
  // So would the linker, in the path of an output that it opens itself.
  int status = llvm::sys::ExecuteAndWait(
      linker, {linker, "-shared", "--threads=1", input, "-o", "-"},
      std::nullopt, {llvm::StringRef(), output, log}, 0, 0, &failure);
  if (status != 0) {
    if (Result<std::string> text = readTextFile(log); text.ok())
      failure += *text;
    return Status(StatusCode::IoError,
                  formatText("cannot link with {0}, of the package lld-22: {1}",
                             linker, llvm::StringRef(failure).trim()));
  }
  LW_ASSIGN(auto linked, readFile(output));
  return linked->getBuffer().str();
}
