// The SFPU's conversions and approximations.

#include "targets/tensix/sim/Arithmetic.h"

#include <algorithm>
#include <bit>

namespace lanewise::tensix {

constexpr uint32_t kFp16Rebias = kExponentBias - 15;

uint32_t integerToFloat(uint32_t x) {
  auto magnitude = static_cast<float>(static_cast<int32_t>(x & ~kSignBit));
  return (x & kSignBit) | std::bit_cast<uint32_t>(magnitude);
}

/// Saturates at `limit`, NaNs too, and never gives a negative zero.
static uint32_t roundToInteger(uint32_t x, uint32_t limit, bool keepSign) {
  int fractionBits = kExponentBias + kMantissaWidth - exponentField(x);
  // Beyond these, every value saturates or is less than a half.
  fractionBits = std::clamp(fractionBits, 1, kMantissaWidth + 2);
  uint32_t halves = (kHiddenBit | (x & kMantissaBits)) >> (fractionBits - 1);
  uint32_t magnitude = std::min((halves + 1) / 2, limit);
  return keepSign && magnitude != 0 ? (x & kSignBit) | magnitude : magnitude;
}

uint32_t roundToNearest(uint32_t x, int modifier) {
  switch (modifier) {
  case mod::kRoundToUInt8:
    return roundToInteger(x, 0xff, /*keepSign=*/false);
  case mod::kRoundToInt8:
    return roundToInteger(x, 0x7f, /*keepSign=*/true);
  case mod::kRoundToUInt16:
    return roundToInteger(x, 0xffff, /*keepSign=*/false);
  case mod::kRoundToInt16:
    return roundToInteger(x, 0x7fff, /*keepSign=*/true);
  default:
    return roundToBf16(x);
  }
}

uint32_t expandLut8(uint32_t bits) {
  if ((bits & 0xff) == 0xff)
    return 0;
  return withExponent((bits & 0x80) << 24 | (bits & 0xf) << 19,
                      kExponentBias - (bits >> 4 & 7));
}

uint32_t rebiasFp16(uint32_t bits) {
  return withExponent((bits & 0x8000) << 16 | (bits & 0x3ff) << 13,
                      kFp16Rebias + (bits >> 10 & 31));
}

uint32_t expandLut16(uint32_t bits) {
  // The largest exponent stands for zero.
  uint32_t widened = rebiasFp16(bits);
  return (bits >> 10 & 31) == 31 ? withExponent(widened, 0) : widened;
}

} // namespace lanewise::tensix
