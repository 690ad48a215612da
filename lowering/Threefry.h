// The constants of Threefry2x32, from Salmon et al., "Parallel Random Numbers:
// As Easy as 1, 2, 3". Every target must draw the same bits.

#ifndef LANEWISE_LOWERING_THREEFRY_H
#define LANEWISE_LOWERING_THREEFRY_H

#include <array>
#include <cstdint>

namespace lanewise::threefry {

inline constexpr unsigned rounds = 13;
inline constexpr unsigned roundsPerInjection = 4;
inline constexpr std::array rotations = {13, 15, 26, 6, 17, 29, 16, 24};
inline constexpr uint32_t keyParity = 0x1BD11BDA;
/// Spreads a stream over the key, and a row's high word over the counter.
inline constexpr uint32_t golden = 0x9E3779B9;

} // namespace lanewise::threefry

#endif // LANEWISE_LOWERING_THREEFRY_H
