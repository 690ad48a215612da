// The SFPU's arithmetic, bit for bit, on the 32-bit patterns that lanes hold.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_ARITHMETIC_H
#define LANEWISE_TARGETS_TENSIX_SIM_ARITHMETIC_H

#include "targets/tensix/isa/FloatBits.h"
#include "targets/tensix/sim/Dst.h"

namespace lanewise::tensix {

/// `x` with the low 8 bits of `exponent` as its exponent field.
constexpr uint32_t withExponent(uint32_t x, uint32_t exponent) {
  return (x & ~kExponentBits) | (exponent << kMantissaWidth & kExponentBits);
}

constexpr bool isNegative(uint32_t x) { return (x & kSignBit) != 0; }

constexpr uint32_t flushDenormal(uint32_t x) {
  return exponentField(x) == 0 ? x & kSignBit : x;
}

/// Orders floats by sign and magnitude: -NaN < -inf < -0 < +0 < inf < NaN.
constexpr int32_t orderKey(uint32_t x) {
  return static_cast<int32_t>(isNegative(x) ? x ^ ~kSignBit : x);
}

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

/// a * b + c in each lane. It is only partly fused, and differs between chips.
Lanes multiplyAdd(Chip chip, const Lanes &a, const Lanes &b, const Lanes &c);

/// SFPARECIP's reciprocal, good to about 7 bits.
uint32_t approximateReciprocal(uint32_t x);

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
