#include "verify/check/RandomBits.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::check;
using llvm::Hi_32;
using llvm::Lo_32;

static constexpr uint32_t goldenRatio = 0x9E3779B9;

Words2 check::threefry2x32(Words2 counter, Words2 key, int rounds) {
  constexpr int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint32_t keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  uint32_t a = counter[0] + keys[0], b = counter[1] + keys[1];
  for (int round = 0; round < rounds; ++round) {
    a += b;
    b = std::rotl(b, rotations[round % 8]) ^ a;
    if (round % 4 == 3) {
      uint32_t injection = round / 4 + 1;
      a += keys[injection % 3];
      b += keys[(injection + 1) % 3] + injection;
    }
  }
  return {a, b};
}

Words4 check::philox4x32(Words4 counter, Words2 key, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    uint64_t first = uint64_t{0xD2511F53} * counter[0];
    uint64_t second = uint64_t{0xCD9E8D57} * counter[2];
    counter = {Hi_32(second) ^ counter[1] ^ key[0], Lo_32(second),
               Hi_32(first) ^ counter[3] ^ key[1], Lo_32(first)};
    key = {key[0] + goldenRatio, key[1] + 0xBB67AE85};
  }
  return counter;
}

uint32_t check::randomBits(Rng rng, uint32_t stream,
                           const ScalarValues &scalars, uint64_t row,
                           uint64_t column) {
  uint64_t seed = scalars.find(seedScalar)->second;
  row += scalars.find(offsetScalar)->second;
  column += scalars.find(columnOffsetScalar)->second;
  uint32_t word = 0;
  if (rng == Rng::Philox) {
    word = philox4x32({Lo_32(column / 8), stream, Lo_32(row), Hi_32(row)},
                      {Lo_32(seed), Hi_32(seed)}, 10)[column % 8 / 2];
  } else {
    uint32_t call = Lo_32(column / 32 * 8 + column % 16 / 2);
    word = threefry2x32({Lo_32(row), call + Hi_32(row) * goldenRatio},
                        {Lo_32(seed), Hi_32(seed) + stream * goldenRatio},
                        13)[column % 32 / 16];
  }
  return column % 2 == 0 ? word & 0xFFFF : word >> 16;
}
