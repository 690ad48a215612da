// A folder of kernel specs, each with the goldens of what it compiles to.

#ifndef LANEWISE_VERIFY_TESTING_SNAPSHOT_H
#define LANEWISE_VERIFY_TESTING_SNAPSHOT_H

#include "lanewise/verify/testing/Golden.h"

#include <vector>

namespace lanewise {

struct SnapshotReport {
  bool passed() const;
  /// Every golden that does not simply match, then a line of counts.
  std::string describe() const;

  /// In order of path.
  std::vector<GoldenResult> goldens;
};

/// Compiles each .json and .mlir file in `folder`, and compares the outputs
/// with the .golden files there. Update rewrites those and removes orphans. If
/// a spec does not compile, that is the error, and no file is changed.
Result<SnapshotReport> checkSnapshots(const std::string &folder,
                                      GoldenMode mode = GoldenMode::Check);

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_SNAPSHOT_H
