#include "support/Files.h"

#include "support/Text.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

using namespace lanewise;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

Status lanewise::ioError(StringRef action, StringRef path,
                         std::error_code error) {
  if (!error)
    return {};
  return {StatusCode::IoError,
          formatText("cannot {0} '{1}': {2}", action, path, error.message())};
}

/// Stops at the limit, because a pipe or a device may never end.
static Result<std::string> readAtMost(StringRef path, size_t limit) {
  int descriptor = -1;
  LW_TRY(ioError("read", path, fs::openFileForRead(path, descriptor)));
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(descriptor); });
  std::string contents;
  std::vector<char> chunk(size_t{64} << 10);
  for (;;) {
    llvm::Expected<size_t> count = fs::readNativeFile(descriptor, chunk);
    if (!count)
      return ioError("read", path, llvm::errorToErrorCode(count.takeError()));
    if (*count == 0)
      return contents;
    if (contents.size() + *count > limit)
      return invalidArgument(formatText("{0}: larger than the limit of {1} MiB",
                                        path, limit >> 20));
    contents.append(chunk.data(), *count);
  }
}

static bool isPipeOrDevice(StringRef path) {
  bool special = false;
  return !fs::is_other(path, special) && special;
}

Result<std::unique_ptr<llvm::MemoryBuffer>> lanewise::readFile(StringRef path) {
  if (isPipeOrDevice(path)) {
    LW_ASSIGN(std::string contents, readAtMost(path, maxPipedBytes));
    return llvm::MemoryBuffer::getMemBufferCopy(contents);
  }
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return ioError("read", path, buffer.getError());
  return std::move(*buffer);
}

Result<std::string> lanewise::readTextFile(StringRef path) {
  LW_ASSIGN(std::string contents, readAtMost(path, maxTextBytes));
  StringRef text = contents;
  text.consume_front("\xEF\xBB\xBF");
  return text.str();
}

static std::error_code writeAndClose(int descriptor, StringRef contents) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << contents;
  stream.close();
  std::error_code error = stream.error();
  // A stream that is destroyed with its error still set aborts the process.
  stream.clear_error();
  return error;
}

std::optional<int> lanewise::descriptorNamed(StringRef path) {
  if (path.consume_front("/dev/fd/") || path.consume_front("/proc/self/fd/")) {
    int descriptor = -1;
    return path.getAsInteger(10, descriptor) ? std::nullopt
                                             : std::optional(descriptor);
  }
  fs::file_status named, open;
  for (int descriptor : {STDOUT_FILENO, STDERR_FILENO})
    if (!fs::status(path, named) && !fs::status(descriptor, open) &&
        fs::equivalent(named, open))
      return descriptor;
  return std::nullopt;
}

/// llvm::writeToOutput would do this, but it aborts on a full disk and
/// installs signal handlers in the host.
static std::error_code replaceFile(StringRef path, StringRef contents) {
  int descriptor = -1;
  if (std::optional<int> open = descriptorNamed(path)) {
    descriptor = ::dup(*open);
    return descriptor < 0 ? llvm::errnoAsErrorCode()
                          : writeAndClose(descriptor, contents);
  }
  // A device or a pipe must be written to, not replaced.
  if (isPipeOrDevice(path)) {
    std::error_code error = fs::openFileForWrite(path, descriptor);
    return error ? error : writeAndClose(descriptor, contents);
  }
  llvm::SmallString<128> destination;
  if (fs::real_path(path, destination))
    destination = path;
  // LLVM's createUniqueFile would replace each % in the user's path.
  std::string temporary = formatText("{0}.tmp-{1:x-8}", destination,
                                     llvm::sys::Process::GetRandomNumber());
  if (std::error_code error =
          fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew))
    return error;
  std::error_code error = writeAndClose(descriptor, contents);
  if (auto permissions = fs::getPermissions(destination); permissions && !error)
    error = fs::setPermissions(temporary, *permissions);
  if (!error)
    error = fs::rename(temporary, destination);
  if (error)
    std::ignore = fs::remove(temporary);
  return error;
}

Status lanewise::writeFile(StringRef path, StringRef contents) {
  return ioError("write", path, replaceFile(path, contents));
}

Status lanewise::createDirectories(StringRef path) {
  return ioError(
      "create", path,
      fs::create_directories(path, /*IgnoreExisting=*/true, fs::all_all));
}
