// Reading whole files, and replacing them atomically.

#ifndef LANEWISE_SUPPORT_FILES_H
#define LANEWISE_SUPPORT_FILES_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanewise {

/// The largest spec, config, IR text or case file that is read.
inline constexpr size_t maxTextBytes = size_t{64} << 20;
/// The most that is read of any other file, if it is a pipe or a device.
inline constexpr size_t maxPipedBytes = size_t{512} << 20;

/// "cannot `action` 'path': cause", or success if there is no error.
Status ioError(llvm::StringRef action, llvm::StringRef path,
               std::error_code error);

Result<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path);

/// Reads at most `maxTextBytes` of UTF-8, and drops a byte-order mark.
Result<std::string> readTextFile(llvm::StringRef path);

/// On any failure, an existing file keeps its old contents.
Status writeFile(llvm::StringRef path, llvm::StringRef contents);

/// The open descriptor that `path` is another name for, such as 1 for
/// /dev/stdout. `writeFile` writes to that, so `>>` keeps its meaning.
std::optional<int> descriptorNamed(llvm::StringRef path);

Status createDirectories(llvm::StringRef path);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FILES_H
