// How all three kernels walk through a core's share of the calls.

#include <cstdint>

#if __has_include("api/dataflow/dataflow_api.h") && !defined(COMPILE_FOR_TRISC)
#include "api/dataflow/dataflow_api.h"
#endif

// A core has only a few KiB for its stack and data, so numbers stay among the
// kernel's arguments. Code space is scarce too.
#define NOINLINE __attribute__((noinline))
using Words = const uint32_t *;

#define sharedWords() reinterpret_cast<Words>(get_common_arg_addr(0))
#define ownWords() reinterpret_cast<Words>(get_arg_addr(0))

// <algorithm> would declare names that tt-metal 0.59 has too.
inline uint32_t lesser(uint32_t a, uint32_t b) { return a < b ? a : b; }

// A number that grows evenly from each call of a run to the next.
struct Affine {
  uint32_t first, step;

  uint32_t operator()(uint32_t call) const { return first + call * step; }
};

// The calls come in runs along the innermost loop, inside kOuter others.
template <uint32_t kOuter>
struct Walk {
  Words extents, own;
  uint32_t left, calls;
  uint32_t index[kOuter + 1];

  Walk(Words shared, Words own) : extents(shared), own(own), left(own[0]) {
    for (uint32_t loop = 0; loop <= kOuter; ++loop)
      index[loop] = own[3 + loop];
    countCalls();
  }

  void countCalls() { calls = lesser(left, own[2] - index[kOuter]); }

  void next() {
    left -= calls;
    index[kOuter] = own[1];
    for (uint32_t loop = kOuter; loop-- > 0 && ++index[loop] == extents[loop];)
      index[loop] = 0;
    countCalls();
  }

  // `words` has a number's first value, and then its stride along each loop.
  Affine at(Words words) const {
    uint32_t sum = words[0];
    for (uint32_t loop = 0; loop <= kOuter; ++loop)
      sum += index[loop] * words[1 + loop];
    return {sum, words[1 + kOuter]};
  }
};
