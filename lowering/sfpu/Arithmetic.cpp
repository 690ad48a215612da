// The SFPU's multiply-add. The product keeps 26 fraction bits, the last of them
// sticky; the sum is rounded once, to nearest even; denormals count as zero.
// The simulator spends most of its time here, so every step is free of branches
// and the loop over lanes vectorises.

#include "lowering/sfpu/Arithmetic.h"

#include "llvm/Support/Compiler.h"

#include <algorithm>
#include <bit>

namespace lanewise::tensix {
namespace {

constexpr int kGuardBits = 3;
constexpr int kFractionBits = kMantissaWidth + kGuardBits;
constexpr int kMaxExponent = 255;
constexpr uint32_t kInfinity = kExponentBits;
constexpr uint32_t kBlackholeNaN = 0x7fc00000;
constexpr uint32_t kWormholeNaN = 0x7f800001;

/// A product or an addend: magnitude * 2^(exponent - bias - kFractionBits).
struct Term {
  uint32_t sign;
  int32_t exponent;
  int32_t magnitude;
};

LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t significand(uint32_t x) {
  return exponentField(x) == 0 ? 0 : kHiddenBit | (x & kMantissaBits);
}

LLVM_ATTRIBUTE_ALWAYS_INLINE bool isNaN(uint32_t x) {
  return static_cast<int32_t>(x & ~kSignBit) > static_cast<int32_t>(kInfinity);
}

/// The product is not normalised: its exponent alone decides whether it
/// overflows or is dropped, before the addend has a say.
LLVM_ATTRIBUTE_ALWAYS_INLINE Term multiply(uint32_t a, uint32_t b) {
  constexpr int kDropped = 2 * kMantissaWidth - kFractionBits;
  uint64_t exact = uint64_t{significand(a)} * significand(b);
  bool inexact = static_cast<uint32_t>(exact) << (32 - kDropped) != 0;
  int32_t magnitude = static_cast<int32_t>(exact >> kDropped) | inexact;
  int32_t exponent = exponentField(a) + exponentField(b) - kExponentBias;
  magnitude = exponent < 0 ? 0 : magnitude;
  return {(a ^ b) & kSignBit,
          magnitude == 0 ? 0 : std::min(exponent, kMaxExponent), magnitude};
}

/// Lost bits stick to the last place, unless nothing else is left.
LLVM_ATTRIBUTE_ALWAYS_INLINE int32_t alignTo(int32_t exponent, Term term) {
  int32_t distance = std::min(exponent - term.exponent, 31);
  int32_t kept = term.magnitude >> distance;
  return kept == 0 ? 0 : kept | (kept << distance != term.magnitude);
}

LLVM_ATTRIBUTE_ALWAYS_INLINE Term add(Term x, Term y) {
  int32_t exponent = std::max(x.exponent, y.exponent);
  int32_t left = alignTo(exponent, x);
  int32_t right = alignTo(exponent, y);
  int32_t sum = x.sign == y.sign ? left + right : left - right;
  uint32_t sign = sum < 0 ? y.sign : x.sign;
  return {sum == 0 ? x.sign & y.sign : sign, exponent, sum < 0 ? -sum : sum};
}

/// The magnitude of the result: zero, normal or infinite. The host's conversion
/// from integer to float does the normalising and the rounding.
template <bool OnWormhole>
LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t roundMagnitude(Term sum) {
  // When the sum carries twice, Wormhole forgets the second bit shifted out.
  if constexpr (OnWormhole)
    sum.magnitude &= sum.magnitude >= 4 << kFractionBits ? ~2 : ~0;
  auto nearest = static_cast<float>(sum.magnitude);
  auto bits = std::bit_cast<uint32_t>(nearest);
  int32_t scale = sum.exponent - kExponentBias - kFractionBits;
  int32_t exponent = exponentField(bits) + scale;
  uint32_t result = exponent <= 0 ? 0 : withExponent(bits, exponent);
  result = exponent >= kMaxExponent ? kInfinity : result;
  if constexpr (!OnWormhole) {
    // Blackhole rounds every tiny sum as if it lay just under the smallest
    // normal, which it reaches if its first 24 bits are ones.
    uint32_t truncated = bits - (static_cast<int32_t>(nearest) > sum.magnitude);
    uint32_t tiny = (~truncated & kMantissaBits) == 0 ? kHiddenBit : 0;
    result = exponentField(truncated) + scale <= 0 ? tiny : result;
  }
  return sum.magnitude == 0 ? 0 : result;
}

template <bool OnWormhole>
LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t multiplyAddLane(uint32_t a, uint32_t b,
                                                      uint32_t c) {
  Term product = multiply(a, b);
  Term addend = {c & kSignBit, exponentField(c),
                 static_cast<int32_t>(significand(c) << kGuardBits)};
  Term sum = add(product, addend);
  uint32_t magnitude = roundMagnitude<OnWormhole>(sum);

  bool hugeFactor =
      std::max(exponentField(a), exponentField(b)) == kMaxExponent;
  bool zeroFactor = std::min(exponentField(a), exponentField(b)) == 0;
  bool hugeProduct = hugeFactor || product.exponent == kMaxExponent;
  bool hugeAddend = addend.exponent == kMaxExponent;
  bool badProduct = isNaN(a) || isNaN(b) || (hugeFactor && zeroFactor);
  bool opposed = c == (kInfinity | (product.sign ^ kSignBit));

  bool unsignedZero = OnWormhole && magnitude == 0;
  uint32_t result = unsignedZero ? 0 : sum.sign | magnitude;
  result = hugeProduct ? product.sign | kInfinity : result;
  result = hugeAddend ? c : result;
  if constexpr (!OnWormhole) {
    bool invalid = badProduct || isNaN(c) || (opposed && hugeFactor);
    return invalid ? kBlackholeNaN : result;
  } else {
    // The adder runs regardless, and its mantissa leaks into the NaN.
    uint32_t nan = kWormholeNaN | magnitude;
    result = isNaN(c) ? addend.sign | nan : result;
    return badProduct || (opposed && hugeProduct) ? product.sign | nan : result;
  }
}

template <bool OnWormhole>
LLVM_ATTRIBUTE_ALWAYS_INLINE void
multiplyAddLanes(const uint32_t *a, const uint32_t *b, const uint32_t *c,
                 std::span<uint32_t> results) {
  for (size_t lane = 0; lane < results.size(); ++lane)
    results[lane] = multiplyAddLane<OnWormhole>(a[lane], b[lane], c[lane]);
}

#ifdef __x86_64__
/// The same loop, with the per-lane shifts that baseline x86-64 lacks.
template <bool OnWormhole>
[[gnu::target("avx2")]] void
multiplyAddWithAvx2(const uint32_t *a, const uint32_t *b, const uint32_t *c,
                    std::span<uint32_t> results) {
  multiplyAddLanes<OnWormhole>(a, b, c, results);
}
#endif

template <bool OnWormhole>
void multiplyAddOn(const uint32_t *a, const uint32_t *b, const uint32_t *c,
                   std::span<uint32_t> results) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return multiplyAddWithAvx2<OnWormhole>(a, b, c, results);
#endif
  multiplyAddLanes<OnWormhole>(a, b, c, results);
}

} // namespace

void multiplyAdd(bool onWormhole, const uint32_t *a, const uint32_t *b,
                 const uint32_t *c, std::span<uint32_t> results) {
  (onWormhole ? multiplyAddOn<true> : multiplyAddOn<false>)(a, b, c, results);
}

uint32_t approximateReciprocal(uint32_t x) {
  uint32_t sign = x & kSignBit;
  int exponent = exponentField(x);
  if (exponent == 0)
    return sign | kExponentBits;
  int reciprocalExponent = 2 * kExponentBias - 1 - exponent;
  if (reciprocalExponent <= 0)
    return sign;
  // Each entry of the chip's table is the reciprocal of the middle of one of
  // 128 intervals of [1, 2), rounded to 8 bits. The middle is in 256ths.
  uint32_t middle = 257 + 2 * (x >> 16 & 127);
  uint32_t entry = (256 * 256 + middle / 2) / middle;
  return withExponent(sign | (entry & 127) << 16, reciprocalExponent);
}

uint32_t roundToBf16(uint32_t x) {
  if (exponentField(x) == 0)
    return 0;
  if (exponentField(x) == 255)
    return x & ~kMantissaBits;
  return (x + 0x8000) & 0xffff0000;
}

} // namespace lanewise::tensix
