// The names that people and drivers give chips.

#include "lanewise/ir/Target.h"
#include "tests/StatusMatchers.h"

using namespace lanewise;

TEST(Target, TakesOtherNames) {
  for (auto [given, chip] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"gfx942:sramecc+:xnack-", "gfx942"},
           {"amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a"},
           {"MI300X", "gfx942"},
           {"AMD Instinct MI355X", "gfx950"},
           {"AMD Radeon 780M Graphics", "gfx1103"},
           {"NVIDIA GB10", "sm_121"},
           {"H100", "sm_90"},
           {"NVIDIA A100-SXM4-80GB", "sm_80"},
           {"sm_90a", "sm_90"},
           {"sm120", "sm_120"},
           {"WORMHOLE_B0", "wormhole"}})
    EXPECT_EQ(valueOf(findTarget(given)).name, chip) << given;
}

TEST(Target, RefusesToGuess) {
  for (const char *given :
       {"gfx942:turbo+", "gfx942,gfx950", "H100 MI300X", "sm_75", "sm", ""})
    EXPECT_THAT(findTarget(given), FailsWith("unknown target")) << given;
}
