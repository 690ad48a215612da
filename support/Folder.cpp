#include "support/Folder.h"
#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <cstdlib>
#include <sys/file.h>
#include <unistd.h>

using namespace lanewise;
namespace fs = llvm::sys::fs;

static Result<std::set<std::string>> listEntries(const std::string &folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.insert(llvm::sys::path::filename(entry->path()).str());
  LW_TRY(ioError("read", folder, error));
  return names;
}

static Status stageAndMove(const std::string &folder,
                           std::span<const NamedFile> files) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  llvm::scope_exit unblock(
      [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });

  // The stage is always a new folder, so all that it holds is this call's own.
  std::string stage = folder + "/.lanewise-XXXXXX";
  if (!::mkdtemp(stage.data()))
    return ioError("write to", folder, llvm::errnoAsErrorCode());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = fs::remove_directories(stage); });
  for (const NamedFile &file : files) {
    if (std::string path = folder + "/" + file.name; fs::is_directory(path))
      return ioError("write", path,
                     std::make_error_code(std::errc::is_a_directory));
    LW_TRY(writeFile(stage + "/" + file.name, file.contents));
  }
  for (const NamedFile &file : files) {
    std::string path = folder + "/" + file.name;
    LW_TRY(ioError("write", path, fs::rename(stage + "/" + file.name, path)));
  }
  return {};
}

Status lanewise::replaceFiles(const std::string &folder,
                              std::span<const NamedFile> files,
                              const FolderCheck &check) {
  // rmdir takes only an empty folder, and never a link that leads nowhere.
  llvm::scope_exit removeIfNew([&, isNew = !fs::exists(folder)] {
    if (isNew)
      ::rmdir(folder.c_str());
  });
  LW_TRY(createDirectories(folder));
  int lock = -1;
  LW_TRY(ioError("write to", folder, fs::openFileForRead(folder, lock)));
  llvm::scope_exit unlock([&] { std::ignore = fs::closeFile(lock); });
  // Some network file systems have no locks, and must still be written to.
  ::flock(lock, LOCK_EX);

  LW_ASSIGN(std::set<std::string> entries, listEntries(folder));
  LW_TRY(check(entries));
  return stageAndMove(folder, files);
}
