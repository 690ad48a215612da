#include "targets/amdgpu/Linker.h"

#include "support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>

using namespace lanewise;
namespace fs = llvm::sys::fs;

Result<std::string> amdgpu::linkCodeObject(std::string_view object) {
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
  LW_TRY(writeFile((folder + objectFile).str(), object));
  LW_TRY(runLld(folder.str().str()));
  LW_ASSIGN(auto linked, readFile((folder + codeFile).str()));
  return linked->getBuffer().str();
}
