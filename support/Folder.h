// Replacing a set of files in a folder as one.

#ifndef LANEWISE_SUPPORT_FOLDER_H
#define LANEWISE_SUPPORT_FOLDER_H

#include "lanewise/support/Status.h"

#include <functional>
#include <set>
#include <span>

namespace lanewise {

struct NamedFile {
  std::string name;
  std::string contents;
};

/// Is given the names that a folder holds, and may refuse to have it changed.
using FolderCheck = std::function<Status(const std::set<std::string> &)>;

/// No file is replaced until all are written. Calls for one folder take turns,
/// and signals wait, so the set stays whole. No other entry is touched.
Status replaceFiles(const std::string &folder, std::span<const NamedFile> files,
                    const FolderCheck &check);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FOLDER_H
