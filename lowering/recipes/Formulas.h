// The formulas behind the recipes, which build on one another. Unless it says
// otherwise, a formula gives the limit at an infinity and anything for NaN.

#ifndef LANEWISE_LOWERING_RECIPES_FORMULAS_H
#define LANEWISE_LOWERING_RECIPES_FORMULAS_H

#include "lowering/recipes/Emitter.h"

#include <array>
#include <cmath>
#include <numbers>

namespace lanewise::recipes {

namespace coefficients {
#include "lowering/recipes/Coefficients.inc"
} // namespace coefficients

inline constexpr float ln2 = std::numbers::ln2_v<float>;
inline constexpr float log2e = std::numbers::log2e_v<float>;

/// gelu_tanh(x) = x * sigmoid(x * (geluLinear + geluCubic * x^2)).
inline constexpr double geluLinear =
    2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double geluCubic = 0.044715 * geluLinear;

// Quotients.cpp

/// 1/d, for d between 2^-126 and 2^96.
Value boundedReciprocal(Emitter &e, Value d);
/// These four also give NaN wherever IEEE 754 does.
Value divide(Emitter &e, Float a, Value b);
Value reciprocal(Emitter &e, Value x);
Value squareRoot(Emitter &e, Value x);
Value inverseSquareRoot(Emitter &e, Value x);

/// Where subnormals are kept, `scale` for a subnormal x and `otherwise` for a
/// normal one. On the SFPU, `otherwise`.
Value ifSubnormal(Emitter &e, Value x, float scale, float otherwise);

// Exponentials.cpp

/// e^(scale * x), as accurately as the emitter's tier asks.
Value scaledExponential(Emitter &e, Value x, float scale);
Value exponential(Emitter &e, Value x);
Value binaryExponential(Emitter &e, Value x);
Value exponentialMinusOne(Emitter &e, Value x);
/// e^(scale * a^2), where scale is minus a power of two and the exponent is at
/// least -87.5.
Value gaussian(Emitter &e, Value a, float scale);

// Logarithms.cpp

Value logarithm(Emitter &e, Value x);
Value logarithmOfOnePlus(Emitter &e, Value x);
Value softplus(Emitter &e, Value x);

// Sigmoids.cpp

/// x * gate, with the limit -0 in place of -infinity * 0.
Value gated(Emitter &e, Value x, Value gate);
Value sigmoid(Emitter &e, Value x);
Value silu(Emitter &e, Value x);
Value geluTanh(Emitter &e, Value x);
Value hyperbolicTangent(Emitter &e, Value x);
Value tanhOfSoftplus(Emitter &e, Value x);

// ErrorFunctions.cpp

Value errorFunction(Emitter &e, Value x);
Value complementaryErrorFunction(Emitter &e, Value x);
Value gelu(Emitter &e, Value x);

/// GpuFormulas.cpp: 16-bit formulas on the exp2 and reciprocal instructions.
/// All give NaN for NaN.
namespace gpu {
Value scaledExponential(Emitter &e, Value x, float scale);
Value binaryExponential(Emitter &e, Value x);
Value exponentialMinusOne(Emitter &e, Value x);
/// Zero where the result would be subnormal.
Value reciprocal(Emitter &e, Value x);
Value sigmoid(Emitter &e, Value x);
Value silu(Emitter &e, Value x);
Value hyperbolicTangent(Emitter &e, Value x);
Value fastTanh(Emitter &e, Value x);
Value gelu(Emitter &e, Value x);
Value geluTanh(Emitter &e, Value x);
} // namespace gpu

/// SfpuFormulas.cpp: bf16 formulas made of bits and polynomials. All but gelu
/// and the fast ones multiply their result by the emitter's gain, at no cost.
namespace sfpu {
Value scaledPowerOfTwo(Emitter &e, Value x, double scale);
Value binaryExponential(Emitter &e, Value x);
Value sigmoid(Emitter &e, Value x);
Value silu(Emitter &e, Value x);
Value hyperbolicTangent(Emitter &e, Value x);
Value geluTanh(Emitter &e, Value x);
Value gelu(Emitter &e, Value x);
Value fastSigmoid(Emitter &e, Value x);
Value fastSilu(Emitter &e, Value x);
Value fastGelu(Emitter &e, Value x);
Value fastTanh(Emitter &e, Value x);
} // namespace sfpu

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_FORMULAS_H
