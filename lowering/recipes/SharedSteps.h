// The steps that recipes in several files build on. Unless it says
// otherwise, each gives the limit at an infinity and anything for NaN.

#ifndef LANEWISE_LOWERING_RECIPES_SHAREDSTEPS_H
#define LANEWISE_LOWERING_RECIPES_SHAREDSTEPS_H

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

/// If so, nothing can make a tiny result large again.
inline bool isOnlyStored(mlir::Operation *op) {
  return llvm::all_of(op->getUsers(), llvm::IsaPred<lw::StoreOp>);
}

// Quotients.cpp

/// 1/d, for a d whose size is between 2^-126 and 2^96. Only the SFPU's 16-bit
/// tier takes a gain.
Value boundedReciprocal(RecipeBuilder &e, Value d, double gain = 1);

/// Where subnormals are kept, `scale` for a subnormal x and `otherwise` for a
/// normal one. On the SFPU, `otherwise`.
Value ifSubnormal(RecipeBuilder &e, Value x, float scale, float otherwise);

// Exponentials.cpp

struct Binade {
  Value n;
  /// 2^(n-1): zero for n = -126, and still finite for n = 128, which the
  /// largest finite results have.
  Value halfScale;
};

/// Adding this to n leaves n + 126 in the low bits.
inline constexpr float plainShifter = 0x1.8p23 + 126;

/// Rounds x * factor to an integer n, which must be from -126 to 128.
Binade nearestBinade(RecipeBuilder &e, Value x, float factor,
                     Float shifter = plainShifter);

/// e^(scale * x), as accurately as the builder's tier asks.
Value scaledExponential(RecipeBuilder &e, Value x, float scale);
Value exponential(RecipeBuilder &e, Value x);
/// 2^t to f32 accuracy, where t itself is only needed roughly: `rest(n)` gives
/// (t - n) ln 2 for a whole n near t.
Value powerOfTwo(RecipeBuilder &e, Value t,
                 llvm::function_ref<Value(Value)> rest);
/// e^(scale * a^2), where scale is minus a power of two and the exponent is at
/// least -87.5.
Value gaussian(RecipeBuilder &e, Value a, float scale);

/// -(1 + e^-x) to f32 accuracy on the SFPU. It stops growing at 2^127.
Value negatedLogisticDenominator(RecipeBuilder &e, Value x);
/// 2^32 * (1 - e^t), for a t from -32 to 32, to f32 accuracy where that is near
/// 0.
Value raisedOneMinusExponential(RecipeBuilder &e, Value t);

// Logarithms.cpp

/// To f32 accuracy in every tier.
Value logarithm(RecipeBuilder &e, Value x);
/// Within a relative 6e-5, and an absolute 2e-5 beside its rounding.
Value narrowLogarithm(RecipeBuilder &e, Value x);

/// log(x) = n ln 2 + rest, for a whole n. At 0 and infinity, `rest` is
/// infinite.
struct SplitLogarithm {
  Value n;
  Value rest;
};
SplitLogarithm splitLogarithm(RecipeBuilder &e, Value x);

// Staircases.cpp

/// The nearest whole number, ties to even. `size` is not negative.
Value roundSize(RecipeBuilder &e, Value size);

// Sigmoids.cpp

/// s(x) and s(-x) to f32 accuracy. They share most of their steps.
Value sigmoid(RecipeBuilder &e, Value x);
Value sigmoidOfNegative(RecipeBuilder &e, Value x);

/// x * gate, with the limit -0 in place of -infinity * 0.
Value gated(RecipeBuilder &e, Value x, Value gate);

// ErrorFunctions.cpp

/// GELU's slope is zero at minus this.
inline constexpr double geluSlopeRoot = 0.7517915246935645;
Value geluSlope(RecipeBuilder &e, Value x);

// Derivatives.cpp

/// The slope of Mish at x, from e^x.
Value mishSlopeFrom(RecipeBuilder &e, Value x, Value power);
/// Above this, that slope is 1 in f32.
inline constexpr float flatMish = 12;

/// The SFPU's cheapest recipes for a slope with a root hold only at bf16
/// numbers. With accuracy=fast, any x will do.
bool isBf16Input(Value x);
/// Whether the kernel also takes that slope at x.
bool hasSlopeAt(Value x, lw::Curve curve);

/// GpuRecipes.cpp: 16-bit recipes on a quick exp2 and reciprocal.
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
Value geluSlope(RecipeBuilder &e, Value x);
Value mishSlope(RecipeBuilder &e, Value x);
Value complementaryErrorFunction(RecipeBuilder &e, Value x);
/// What geluTanh multiplies x by.
Value geluGate(RecipeBuilder &e, Value x);
Value geluTanh(RecipeBuilder &e, Value x);
} // namespace gpu

namespace sfpu {
// SfpuRecipes.cpp
Value scaledPowerOfTwo(RecipeBuilder &e, Value x, double scale);
Value binaryExponential(RecipeBuilder &e, Value x);
Value roughExponential(RecipeBuilder &e, Value x);
Value roughBinaryExponential(RecipeBuilder &e, Value x);
Value softplus(RecipeBuilder &e, Value x);
Value sigmoid(RecipeBuilder &e, Value x);
Value silu(RecipeBuilder &e, Value x);
Value geluTanh(RecipeBuilder &e, Value x);
Value roughSigmoid(RecipeBuilder &e, Value x);
Value roughSilu(RecipeBuilder &e, Value x);
Value roughGeluTanh(RecipeBuilder &e, Value x);
Value hyperbolicTangent(RecipeBuilder &e, Value x);
Value roughTanh(RecipeBuilder &e, Value x);
Value tanhOfSoftplus(RecipeBuilder &e, Value x);
Value gelu(RecipeBuilder &e, Value x);
Value storedGelu(RecipeBuilder &e, Value x);
Value errorFunction(RecipeBuilder &e, Value x);
Value complementaryErrorFunction(RecipeBuilder &e, Value x);

// SfpuSlopes.cpp
Value sigmoidSlope(RecipeBuilder &e, Value x);
Value tanhSlope(RecipeBuilder &e, Value x);
Value siluSlope(RecipeBuilder &e, Value x);
Value geluTanhSlope(RecipeBuilder &e, Value x);
Value geluSlope(RecipeBuilder &e, Value x);
Value mishSlope(RecipeBuilder &e, Value x);
Value sigmoidBesideSlope(RecipeBuilder &e, Value x);
Value siluBesideSlope(RecipeBuilder &e, Value x);
Value geluTanhBesideSlope(RecipeBuilder &e, Value x);

// SfpuLookups.cpp
Value fastPowerOfTwo(RecipeBuilder &e, Value x, double scale);
Value fastExponential(RecipeBuilder &e, Value x);
Value fastBinaryExponential(RecipeBuilder &e, Value x);
Value fastSigmoid(RecipeBuilder &e, Value x);
Value fastSilu(RecipeBuilder &e, Value x);
Value fastGelu(RecipeBuilder &e, Value x);
Value fastTanh(RecipeBuilder &e, Value x);
} // namespace sfpu

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_SHAREDSTEPS_H
