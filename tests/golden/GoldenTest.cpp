#include "lanewise/builders/Kernel.h"
#include "lanewise/verify/testing/Matchers.h"
#include "tests/SourcePath.h"

#include <filesystem>

using namespace lanewise;

TEST(Goldens, AreWhatTheKernelsCompileTo) {
  EXPECT_THAT(sourcePath("tests/golden"), MatchesSnapshots());
}

TEST(Goldens, PinEveryKernelOfTheLibrary) {
  for (const LibraryKernel &kernel : libraryKernels())
    for (const char *output : {"ir", "wormhole.words", "blackhole.words"})
      EXPECT_TRUE(std::filesystem::exists(
          sourcePath("tests/golden/" + kernel.name + "." + output + ".golden")))
          << kernel.name << " has no golden of its " << output;
}
