// The fields of an f32, and the part of the SFPU's arithmetic that recipes use,
// bit for bit. The simulator has the rest.

#ifndef LANEWISE_LOWERING_SFPU_ARITHMETIC_H
#define LANEWISE_LOWERING_SFPU_ARITHMETIC_H

#include <cstdint>
#include <span>

namespace lanewise::tensix {

inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kExponentBits = 0x7f800000;
inline constexpr uint32_t kMantissaBits = 0x007fffff;
inline constexpr uint32_t kHiddenBit = 0x00800000;
inline constexpr uint32_t kOne = 0x3f800000;
inline constexpr int kMantissaWidth = 23;
inline constexpr int kExponentBias = 127;

constexpr int exponentField(uint32_t x) {
  return static_cast<int>((x & kExponentBits) >> kMantissaWidth);
}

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

/// SFPARECIP's reciprocal, good to about 7 bits.
uint32_t approximateReciprocal(uint32_t x);

/// SFPSTOCHRND to the nearest bf16, with ties away from zero.
uint32_t roundToBf16(uint32_t x);

/// a * b + c for each result. It is only partly fused, and differs between
/// chips.
void multiplyAdd(bool onWormhole, const uint32_t *a, const uint32_t *b,
                 const uint32_t *c, std::span<uint32_t> results);

} // namespace lanewise::tensix

#endif // LANEWISE_LOWERING_SFPU_ARITHMETIC_H
