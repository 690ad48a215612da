// Runs lld as a library, so that the package needs no linker installed. The
// options that lld resets are those of the package's own copy of LLVM.

#include "lld/Common/Driver.h"
#include "support/Text.h"
#include "targets/amdgpu/Linker.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <mutex>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace lanewise;

/// Stands for the parts of LLVM that CMakeLists.txt leaves out.
extern "C" void lanewiseUnused() {}

Status amdgpu::runLld(const std::string &folder) {
  // lld would replace each % in the folder's own path.
  int descriptor = ::open(folder.c_str(), O_PATH | O_CLOEXEC);
  llvm::scope_exit close([&] { ::close(descriptor); });
  std::string input = folder + objectFile;
  std::string output = formatText("/proc/self/fd/{0}{1}", descriptor, codeFile);

  static std::mutex lldIsRunning;
  std::scoped_lock lock(lldIsRunning);
  std::string log;
  llvm::raw_string_ostream stream(log);
  lld::Result result = lld::lldMain(
      {"ld.lld", "-shared", "--threads=1", input.c_str(), "-o", output.c_str()},
      stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return {StatusCode::IoError, "cannot link: " + log};
  return {};
}
