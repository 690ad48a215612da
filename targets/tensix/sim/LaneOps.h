// Loops over the 32 lanes, in a shape that compilers vectorise.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_LANEOPS_H
#define LANEWISE_TARGETS_TENSIX_SIM_LANEOPS_H

#include "targets/tensix/sim/State.h"

namespace lanewise::tensix {

/// Applies `function` to each lane of the sources.
template <typename Function, typename... Sources>
Lanes mapLanes(Function function, const Sources &...sources) {
  Lanes result;
  for (int lane = 0; lane < kLaneCount; ++lane)
    result[lane] = function(sources[lane]...);
  return result;
}

inline Lanes splat(uint32_t value) {
  return mapLanes([value] { return value; });
}

inline constexpr Lanes kLaneBits = [] {
  Lanes bits = {};
  for (int lane = 0; lane < kLaneCount; ++lane)
    bits[lane] = uint32_t{1} << lane;
  return bits;
}();

/// The lanes in which `predicate` holds.
template <typename Predicate, typename... Sources>
LaneMask lanesWhere(Predicate predicate, const Sources &...sources) {
  LaneMask mask = 0;
  for (int lane = 0; lane < kLaneCount; ++lane)
    mask |= kLaneBits[lane] & (predicate(sources[lane]...) ? kAllLanes : 0);
  return mask;
}

/// `chosen` in the lanes of `mask`, and `rest` in the others.
inline Lanes blend(LaneMask mask, const Lanes &chosen, const Lanes &rest) {
  if (mask == kAllLanes)
    return chosen;
  return mapLanes([mask](uint32_t bit, uint32_t x,
                         uint32_t y) { return mask & bit ? x : y; },
                  kLaneBits, chosen, rest);
}

/// Writes the lanes of `mask`. The constant registers ignore writes.
inline void writeLanes(State &state, int reg, LaneMask mask,
                       const Lanes &value) {
  if (reg < kGeneralRegisterCount)
    state.lreg[reg] = blend(mask, value, state.lreg[reg]);
}

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_LANEOPS_H
