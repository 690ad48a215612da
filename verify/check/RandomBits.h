// The random bits that kernels must draw, computed in plain C++.

#ifndef LANEWISE_VERIFY_CHECK_RANDOMBITS_H
#define LANEWISE_VERIFY_CHECK_RANDOMBITS_H

#include "lanewise/runtime/Launch.h"

#include <array>

namespace lanewise::check {

using Words2 = std::array<uint32_t, 2>;
using Words4 = std::array<uint32_t, 4>;

// The generators of Salmon et al., "Parallel Random Numbers: As Easy as 1, 2,
// 3".
Words2 threefry2x32(Words2 counter, Words2 key, int rounds);
Words4 philox4x32(Words4 counter, Words2 key, int rounds);

/// The 16 bits of one element. `rng` is Threefry or Philox, and `scalars` has
/// the seed and the offsets.
uint32_t randomBits(Rng rng, uint32_t stream, const ScalarValues &scalars,
                    uint64_t row, uint64_t column);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_RANDOMBITS_H
