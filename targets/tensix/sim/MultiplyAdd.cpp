// The SFPU's multiply-add. The product keeps 26 fraction bits, the last of them
// sticky; the sum is rounded once, to nearest even; denormals count as zero.
// The simulator spends most of its time here, so every step is free of branches
// and the loop over lanes vectorises.

#include "targets/tensix/sim/Arithmetic.h"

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
template <Chip chip>
LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t roundMagnitude(Term sum) {
  // When the sum carries twice, Wormhole forgets the second bit shifted out.
  if constexpr (chip == Chip::Wormhole)
    sum.magnitude &= sum.magnitude >= 4 << kFractionBits ? ~2 : ~0;
  auto nearest = static_cast<float>(sum.magnitude);
  auto bits = std::bit_cast<uint32_t>(nearest);
  int32_t scale = sum.exponent - kExponentBias - kFractionBits;
  int32_t exponent = exponentField(bits) + scale;
  uint32_t result = exponent <= 0 ? 0 : withExponent(bits, exponent);
  result = exponent >= kMaxExponent ? kInfinity : result;
  if constexpr (chip == Chip::Blackhole) {
    // Blackhole rounds every tiny sum as if it lay just under the smallest
    // normal, which it reaches if its first 24 bits are ones.
    uint32_t truncated = bits - (static_cast<int32_t>(nearest) > sum.magnitude);
    uint32_t tiny = (~truncated & kMantissaBits) == 0 ? kHiddenBit : 0;
    result = exponentField(truncated) + scale <= 0 ? tiny : result;
  }
  return sum.magnitude == 0 ? 0 : result;
}

template <Chip chip>
LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t multiplyAddLane(uint32_t a, uint32_t b,
                                                      uint32_t c) {
  Term product = multiply(a, b);
  Term addend = {c & kSignBit, exponentField(c),
                 static_cast<int32_t>(significand(c) << kGuardBits)};
  Term sum = add(product, addend);
  uint32_t magnitude = roundMagnitude<chip>(sum);

  bool hugeFactor =
      std::max(exponentField(a), exponentField(b)) == kMaxExponent;
  bool zeroFactor = std::min(exponentField(a), exponentField(b)) == 0;
  bool hugeProduct = hugeFactor || product.exponent == kMaxExponent;
  bool hugeAddend = addend.exponent == kMaxExponent;
  bool badProduct = isNaN(a) || isNaN(b) || (hugeFactor && zeroFactor);
  bool opposed = c == (kInfinity | (product.sign ^ kSignBit));

  bool unsignedZero = chip == Chip::Wormhole && magnitude == 0;
  uint32_t result = unsignedZero ? 0 : sum.sign | magnitude;
  result = hugeProduct ? product.sign | kInfinity : result;
  result = hugeAddend ? c : result;
  if constexpr (chip == Chip::Blackhole) {
    bool invalid = badProduct || isNaN(c) || (opposed && hugeFactor);
    return invalid ? kBlackholeNaN : result;
  } else {
    // The adder runs regardless, and its mantissa leaks into the NaN.
    uint32_t nan = kWormholeNaN | magnitude;
    result = isNaN(c) ? addend.sign | nan : result;
    return badProduct || (opposed && hugeProduct) ? product.sign | nan : result;
  }
}

template <Chip chip>
LLVM_ATTRIBUTE_ALWAYS_INLINE Lanes multiplyAddLanes(const Lanes &a,
                                                    const Lanes &b,
                                                    const Lanes &c) {
  Lanes result;
  for (int lane = 0; lane < kLaneCount; ++lane)
    result[lane] = multiplyAddLane<chip>(a[lane], b[lane], c[lane]);
  return result;
}

#ifdef __x86_64__
/// The same loop, with the per-lane shifts that baseline x86-64 lacks.
template <Chip chip>
[[gnu::target("avx2")]] Lanes
multiplyAddWithAvx2(const Lanes &a, const Lanes &b, const Lanes &c) {
  return multiplyAddLanes<chip>(a, b, c);
}
#endif

template <Chip chip>
Lanes multiplyAddOn(const Lanes &a, const Lanes &b, const Lanes &c) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return multiplyAddWithAvx2<chip>(a, b, c);
#endif
  return multiplyAddLanes<chip>(a, b, c);
}

} // namespace

Lanes multiplyAdd(Chip chip, const Lanes &a, const Lanes &b, const Lanes &c) {
  return chip == Chip::Wormhole ? multiplyAddOn<Chip::Wormhole>(a, b, c)
                                : multiplyAddOn<Chip::Blackhole>(a, b, c);
}

} // namespace lanewise::tensix
