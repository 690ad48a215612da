// One golden file: text that some output is expected to equal.

#ifndef LANEWISE_VERIFY_TESTING_GOLDEN_H
#define LANEWISE_VERIFY_TESTING_GOLDEN_H

#include "lanewise/support/Status.h"

namespace lanewise {

/// What a golden should hold.
struct Golden {
  std::string path;
  std::string text;
  /// The file then starts with a line that names the LLVM version.
  bool dependsOnLlvm = false;
};

enum class GoldenState {
  Matches,
  Differs,
  Missing,
  /// In a snapshot folder, but no spec there asks for it.
  Orphaned,
  /// Written under another LLVM build, and so not compared. Not a failure.
  OtherLlvm,
  Written,
  Removed,
};

std::string_view nameOf(GoldenState state);

struct GoldenResult {
  bool passed() const {
    return state != GoldenState::Differs && state != GoldenState::Missing &&
           state != GoldenState::Orphaned;
  }
  /// The state and the path on one line, then any diff.
  std::string describe() const;

  std::string path;
  GoldenState state;
  /// Differs: a unified diff. OtherLlvm: the file's LLVM version.
  std::string detail = {};
};

enum class GoldenMode { Check, Update };

/// CRLF equals LF, and a byte-order mark is ignored. Update rewrites the file
/// unless it matches.
Result<GoldenResult> checkGolden(const Golden &golden,
                                 GoldenMode mode = GoldenMode::Check);

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_GOLDEN_H
