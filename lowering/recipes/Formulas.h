// The formulas that recipes in several files build on. Unless it says
// otherwise, a formula gives the limit at an infinity and anything for NaN.

#ifndef LANEWISE_LOWERING_RECIPES_FORMULAS_H
#define LANEWISE_LOWERING_RECIPES_FORMULAS_H

#include "ir/FunctionFacts.h"
#include "lowering/recipes/Recipe.h"

#include <array>
#include <cmath>
#include <numbers>

namespace lanewise::recipes {

namespace coefficients {
#include "lowering/recipes/Coefficients.inc"
} // namespace coefficients

inline constexpr float ln2 = std::numbers::ln2_v<float>;
inline constexpr float log2e = std::numbers::log2e_v<float>;

using lw::geluCubic;
using lw::geluLinear;

// Quotients.cpp

/// 1/d, for d between 2^-126 and 2^96.
Value boundedReciprocal(RecipeBuilder &e, Value d);

/// Where subnormals are kept, `scale` for a subnormal x and `otherwise` for a
/// normal one. On the SFPU, `otherwise`.
Value ifSubnormal(RecipeBuilder &e, Value x, float scale, float otherwise);

// Exponentials.cpp

/// e^(scale * x), as accurately as the builder's tier asks.
Value scaledExponential(RecipeBuilder &e, Value x, float scale);
Value exponential(RecipeBuilder &e, Value x);
/// e^(scale * a^2), where scale is minus a power of two and the exponent is at
/// least -87.5.
Value gaussian(RecipeBuilder &e, Value a, float scale);

// Sigmoids.cpp

/// x * gate, with the limit -0 in place of -infinity * 0.
Value gated(RecipeBuilder &e, Value x, Value gate);

/// GpuFormulas.cpp: 16-bit formulas on the exp2 and reciprocal instructions.
/// All give NaN for NaN.
namespace gpu {
Value scaledExponential(RecipeBuilder &e, Value x, float scale);
Value binaryExponential(RecipeBuilder &e, Value x);
Value exponentialMinusOne(RecipeBuilder &e, Value x);
/// Zero where the result would be subnormal.
Value reciprocal(RecipeBuilder &e, Value x);
Value sigmoid(RecipeBuilder &e, Value x);
Value silu(RecipeBuilder &e, Value x);
Value hyperbolicTangent(RecipeBuilder &e, Value x);
Value fastTanh(RecipeBuilder &e, Value x);
Value gelu(RecipeBuilder &e, Value x);
Value geluTanh(RecipeBuilder &e, Value x);
} // namespace gpu

/// SfpuFormulas.cpp: bf16 formulas made of bits and polynomials. All but gelu
/// and the fast ones multiply their result by the builder's gain, at no cost.
namespace sfpu {
Value scaledPowerOfTwo(RecipeBuilder &e, Value x, double scale);
Value binaryExponential(RecipeBuilder &e, Value x);
Value sigmoid(RecipeBuilder &e, Value x);
Value silu(RecipeBuilder &e, Value x);
Value hyperbolicTangent(RecipeBuilder &e, Value x);
Value geluTanh(RecipeBuilder &e, Value x);
Value gelu(RecipeBuilder &e, Value x);
Value fastSigmoid(RecipeBuilder &e, Value x);
Value fastSilu(RecipeBuilder &e, Value x);
Value fastGelu(RecipeBuilder &e, Value x);
Value fastTanh(RecipeBuilder &e, Value x);
} // namespace sfpu

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_FORMULAS_H
