// The fields of an f32, as a lane holds it.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_FLOATBITS_H
#define LANEWISE_TARGETS_TENSIX_ISA_FLOATBITS_H

#include <cstdint>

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

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_FLOATBITS_H
