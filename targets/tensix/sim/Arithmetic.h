// The SFPU's arithmetic, bit for bit, on the 32-bit patterns that lanes hold.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_ARITHMETIC_H
#define LANEWISE_TARGETS_TENSIX_SIM_ARITHMETIC_H

#include "lowering/sfpu/Arithmetic.h"
#include "targets/tensix/sim/Dst.h"

namespace lanewise::tensix {

/// Converts sign and magnitude to two's complement, and back.
constexpr uint32_t swapIntegerForm(uint32_t x) {
  return isNegative(x) ? kSignBit | (0 - x) : x;
}

/// Shifts left by a positive `amount` and right by a negative one, modulo 32.
constexpr uint32_t shiftBits(uint32_t x, uint32_t amount, bool arithmetic) {
  if (!isNegative(amount))
    return x << (amount & 31);
  uint32_t distance = (0 - amount) & 31;
  return arithmetic ? static_cast<int32_t>(x) >> distance : x >> distance;
}

/// Shifts right, and inserts the inverted parity of bits 31, 21, 1 and 0.
constexpr uint32_t stepPrng(uint32_t x) {
  return ~(x >> 31 ^ x >> 21 ^ x >> 1 ^ x) << 31 | x >> 1;
}

inline Lanes multiplyAdd(Chip chip, const Lanes &a, const Lanes &b,
                         const Lanes &c) {
  Lanes results;
  multiplyAdd(chip == Chip::Wormhole, a.data(), b.data(), c.data(), results);
  return results;
}

/// SFPCAST: a sign and magnitude to the nearest float.
uint32_t integerToFloat(uint32_t x);

/// SFPSTOCHRND with the given modifier: to nearest, with ties away from zero.
uint32_t roundToNearest(uint32_t x, int modifier);

/// The coefficient formats of SFPLUT and SFPLUTFP32, from the low bits.
uint32_t expandLut8(uint32_t bits);
uint32_t expandLut16(uint32_t bits);

/// Widens the low 16 bits by rebiasing alone, so never to zero or infinity.
uint32_t rebiasFp16(uint32_t bits);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_ARITHMETIC_H
