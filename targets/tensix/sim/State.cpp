// The SFPU's state after boot and after seeding.

#include "targets/tensix/sim/State.h"

#include "targets/tensix/sim/Arithmetic.h"

namespace lanewise::tensix {

State::State(DstMode mode) : mode(mode) {
  constexpr uint32_t kConstants[] = {
      0x3f56594b, 0, kOne, kOne | kSignBit, 0x3b000000, 0xbf2cc4c7, 0xbeb08ff9};
  int reg = kGeneralRegisterCount;
  for (uint32_t constant : kConstants)
    lreg[reg++].fill(constant);
  for (int lane = 0; lane < kLaneCount; ++lane)
    lreg[lreg::kTwiceLane][lane] = 2 * lane;
}

void State::seedPrng(uint32_t seed) {
  constexpr int kWarmUpSteps = 32;
  for (int step = 0; step < kWarmUpSteps; ++step)
    seed = stepPrng(seed);
  for (int lane = kLaneCount - 1; lane >= 0; --lane) {
    seed = stepPrng(stepPrng(seed));
    prng[lane] = seed;
  }
}

} // namespace lanewise::tensix
