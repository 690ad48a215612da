// Golden files, their diffs, and the matcher for them.

#include "lanewise/support/Version.h"
#include "lanewise/verify/testing/Matchers.h"
#include "support/Files.h"
#include "tests/StatusMatchers.h"
#include "verify/testing/UnifiedDiff.h"

#include <cstdio>

using namespace lanewise;
using testing::HasSubstr;
using testing::Not;

/// One line for each character.
static std::string linesOf(std::string_view characters) {
  std::string text;
  for (char character : characters)
    text += {character, '\n'};
  return text;
}

// The expected texts are those of GNU diff -u.
TEST(UnifiedDiff, SplitsDistantChangesIntoHunks) {
  EXPECT_EQ(unifiedDiff("old", linesOf("abcdefghijklm"), "new",
                        linesOf("aBcdefghijkm")),
            "--- old\n+++ new\n"
            "@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n d\n e\n"
            "@@ -9,5 +9,4 @@\n i\n j\n k\n-l\n m\n");
  EXPECT_EQ(unifiedDiff("old", linesOf("abcdefgh"), "new", linesOf("AbcdefgH")),
            "--- old\n+++ new\n"
            "@@ -1,8 +1,8 @@\n-a\n+A\n b\n c\n d\n e\n f\n g\n-h\n+H\n");
}

TEST(UnifiedDiff, HandlesTheEndsOfAText) {
  EXPECT_EQ(unifiedDiff("old", "a\n", "new", "a\n"), "");
  EXPECT_EQ(unifiedDiff("old", "", "new", "a\nb\n"),
            "--- old\n+++ new\n@@ -0,0 +1,2 @@\n+a\n+b\n");
  EXPECT_THAT(unifiedDiff("old", "a", "new", "a\n"),
              HasSubstr("-a\n\\ No newline at end of file\n+a\n"));
}

namespace {
class GoldenFile : public testing::Test {
protected:
  ~GoldenFile() override {
    std::remove(path.c_str());
    unsetenv("LANEWISE_UPDATE_GOLDENS");
  }
  void store(const std::string &text) {
    ASSERT_THAT(writeFile(path, text), IsOk());
  }

  std::string path =
      testing::TempDir() + "lanewise-" + std::to_string(getpid()) + ".golden";
};
} // namespace

TEST_F(GoldenFile, MatcherShowsTheDiffAndUpdatesOnRequest) {
  EXPECT_THAT("one\n", Not(MatchesGolden(path)));
  store("\xEF\xBB\xBFone\r\ntwo\r\n");
  EXPECT_THAT("one\ntwo\n", MatchesGolden(path));

  testing::StringMatchResultListener why;
  EXPECT_FALSE(ExplainMatchResult(MatchesGolden(path), "one\n2\n", &why));
  EXPECT_THAT(why.str(), HasSubstr(" one\n-two\n+2\n"));

  setenv("LANEWISE_UPDATE_GOLDENS", "1", /*replace=*/1);
  EXPECT_THAT("one\n2\n", MatchesGolden(path));
  EXPECT_EQ(valueOf(readTextFile(path)), "one\n2\n");
}

TEST_F(GoldenFile, OnlyAnotherLlvmExcusesADifference) {
  Golden golden = {path, "new\n", /*dependsOnLlvm=*/true};
  store("# Depends on LLVM " + std::string(llvmVersion()) + "\nold\n");
  EXPECT_EQ(valueOf(checkGolden(golden)).state, GoldenState::Differs);

  store("# Depends on LLVM 3.9.1\nold\n");
  GoldenResult result = valueOf(checkGolden(golden));
  EXPECT_TRUE(result.passed());
  EXPECT_THAT(result.describe(), HasSubstr("from LLVM 3.9.1"));
  golden.dependsOnLlvm = false;
  EXPECT_EQ(valueOf(checkGolden(golden)).state, GoldenState::Differs);
}
