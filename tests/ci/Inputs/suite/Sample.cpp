#include <gtest/gtest.h>

TEST(Plain, Runs) {}
TEST(Plain, Filtered) {}
TEST(Plain, DISABLED_Off) {}

using Each = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(Some, Each, testing::Bool());

TEST_P(Each, SkipsOne) {
  if (GetParam())
    GTEST_SKIP();
}
