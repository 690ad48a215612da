#include "targets/tensix/select/LookupTable.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace lanewise::tensix {

/// SFPLUT's 8-bit float: a sign, a negated exponent and four mantissa bits.
static uint32_t encodeLut8(float number) {
  auto bits = std::bit_cast<uint32_t>(number);
  uint32_t negatedExponent = 127 - (bits >> 23 & 0xff);
  return number == 0
             ? 0xff
             : (bits >> 24 & 0x80) | negatedExponent << 4 | (bits >> 19 & 0xf);
}

/// SFPLUTFP32's f16, in which the pattern of infinity stands for zero.
static uint32_t encodeLut16(float number) {
  auto bits = std::bit_cast<uint32_t>(number);
  uint32_t exponent = (bits >> 23 & 0xff) - 127 + 15;
  return number == 0
             ? 0x7c00
             : (bits >> 16 & 0x8000) | exponent << 10 | (bits >> 13 & 0x3ff);
}

llvm::SmallVector<int32_t> packTable(llvm::ArrayRef<float> slopes,
                                     llvm::ArrayRef<float> intercepts) {
  llvm::SmallVector<int32_t> words;
  if (slopes.size() == 3) {
    for (auto [slope, intercept] : llvm::zip(slopes, intercepts))
      words.push_back(encodeLut8(slope) << 8 | encodeLut8(intercept));
    return words;
  }
  for (llvm::ArrayRef<float> list : {slopes, intercepts})
    for (; list.size() >= 2; list = list.drop_front(2))
      words.push_back(encodeLut16(list[1]) << 16 | encodeLut16(list[0]));
  return words;
}

} // namespace lanewise::tensix
