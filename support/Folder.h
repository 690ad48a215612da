// Replacing a set of files in a folder as one.

#ifndef LANEWISE_SUPPORT_FOLDER_H
#define LANEWISE_SUPPORT_FOLDER_H

#include "lanewise/support/Status.h"

#include <span>
#include <vector>

namespace lanewise {

struct NamedFile {
  std::string name;
  std::string contents;
};

/// No file is replaced until all are written. Calls for one folder take turns,
/// and signals wait, so the set stays whole. Gives the names of the folder's
/// other entries, in order.
Result<std::vector<std::string>> replaceFiles(const std::string &folder,
                                              std::span<const NamedFile> files);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FOLDER_H
