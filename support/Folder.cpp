#include "support/Folder.h"
#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <set>
#include <sys/file.h>

using namespace lanewise;
namespace fs = llvm::sys::fs;

static constexpr const char *stageName = ".staged";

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
  std::string stage = folder + "/" + stageName;
  llvm::scope_exit cleanUp([&] {
    std::ignore = fs::remove_directories(stage);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  });

  LW_TRY(ioError("write to", folder, fs::create_directory(stage)));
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

Result<std::vector<std::string>>
lanewise::replaceFiles(const std::string &folder,
                       std::span<const NamedFile> files) {
  // Removing the folder succeeds only if a failure has left it empty.
  llvm::scope_exit removeIfNew([&, isNew = !fs::exists(folder)] {
    if (isNew)
      std::ignore = fs::remove(folder);
  });
  LW_TRY(createDirectories(folder));
  int lock = -1;
  LW_TRY(ioError("write to", folder, fs::openFileForRead(folder, lock)));
  llvm::scope_exit unlock([&] { std::ignore = fs::closeFile(lock); });
  // Some network file systems have no locks, and must still be written to.
  ::flock(lock, LOCK_EX);

  LW_ASSIGN(std::set<std::string> entries, listEntries(folder));
  std::vector<std::string> others;
  for (const std::string &name : entries) {
    // With the lock held, a stage can only be that of a run that was killed.
    if (name == stageName || name.starts_with(stageName + std::string("-")))
      std::ignore = fs::remove_directories(folder + "/" + name);
    else if (std::ranges::count(files, name, &NamedFile::name) == 0)
      others.push_back(name);
  }
  LW_TRY(stageAndMove(folder, files));
  return others;
}
