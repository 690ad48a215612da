#include "lanewise/builders/Kernel.h"
#include "lanewise/verify/testing/Snapshot.h"
#include "tests/SourcePath.h"
#include "tests/TestKernels.h"

#include <filesystem>

using namespace lanewise;

TEST(Goldens, AreWhatTheKernelsCompileTo) {
  SnapshotReport report = valueOf(checkSnapshots(sourcePath("tests/golden")));
  ASSERT_TRUE(report.passed())
      << report.describe()
      << "If the change is meant: ./dev run snapshot tests/golden --update";
  for (const GoldenResult &golden : report.goldens)
    if (golden.state == GoldenState::OtherLlvm)
      GTEST_SKIP() << golden.describe();
}

TEST(Goldens, PinEveryKernelOfTheLibrary) {
  for (const LibraryKernel &kernel : libraryKernels())
    for (const char *output : {"ir", "wormhole.words", "blackhole.words"})
      if (output == std::string("ir") || !reducesRows(kernel.name))
        EXPECT_TRUE(std::filesystem::exists(sourcePath(
            "tests/golden/" + kernel.name + "." + output + ".golden")))
            << kernel.name << " has no golden of its " << output;
}
