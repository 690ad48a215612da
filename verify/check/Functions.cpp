#include "verify/check/Functions.h"

#include "lanewise/support/Tensor.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::check;
using namespace std::numbers;

static double erfSlope(double x) { return 2 * inv_sqrtpi * std::exp(-x * x); }

static constexpr Function functions[] = {
    {.name = "sqrt",
     .value = [](double x) { return std::sqrt(x); },
     .slope = [](double x) { return 0.5 / std::sqrt(x); },
     .domainStart = 0},
    {.name = "rsqrt",
     .value = [](double x) { return 1 / std::sqrt(x); },
     .slope = [](double x) { return -0.5 / (x * std::sqrt(x)); },
     .domainStart = 0,
     .hasPoleAtZero = true},
    {.name = "exp",
     .value = [](double x) { return std::exp(x); },
     .slope = [](double x) { return std::exp(x); }},
    {.name = "exp2",
     .value = [](double x) { return std::exp2(x); },
     .slope = [](double x) { return ln2 * std::exp2(x); }},
    {.name = "expm1",
     .value = [](double x) { return std::expm1(x); },
     .slope = [](double x) { return std::exp(x); }},
    {.name = "log",
     .value = [](double x) { return std::log(x); },
     .slope = [](double x) { return 1 / x; },
     .domainStart = 0},
    {.name = "log1p",
     .value = [](double x) { return std::log1p(x); },
     .slope = [](double x) { return 1 / (1 + x); },
     .domainStart = -1},
    {.name = "tanh",
     .value = [](double x) { return std::tanh(x); },
     .slope = [](double x) { return 1 / std::cosh(x) / std::cosh(x); }},
    {.name = "erf",
     .value = [](double x) { return std::erf(x); },
     .slope = erfSlope},
    {.name = "erfc",
     .value = [](double x) { return std::erfc(x); },
     .slope = [](double x) { return -erfSlope(x); },
     .ulps = 16},
    {.name = "sigmoid", .value = sigmoid, .slope = sigmoidSlope},
    {.name = "silu",
     .value = silu,
     .slope =
         [](double x) { return sigmoid(x) + weighted(x, sigmoidSlope(x)); },
     .turningPoint = -1.2784645428},
    {.name = "gelu",
     .value = gelu,
     .slope =
         [](double x) { return normalCdf(x) + weighted(x, normalDensity(x)); },
     .turningPoint = -0.7517915247,
     .hasGeluTail = true},
    {.name = "gelu_tanh",
     .value = geluTanh,
     .slope =
         [](double x) {
           return sigmoid(geluTanhArgument(x)) +
                  weighted(x, geluTanhWeightSlope(x));
         },
     .turningPoint = -0.7524614221,
     .hasGeluTail = true},
    {.name = "softplus", .value = softplus, .slope = sigmoid},
    {.name = "sin",
     .value = [](double x) { return std::sin(x); },
     .slope = [](double x) { return std::cos(x); },
     .isWave = true},
    {.name = "cos",
     .value = [](double x) { return std::cos(x); },
     .slope = [](double x) { return -std::sin(x); },
     .isWave = true},
    {.name = "floor",
     .value = [](double x) { return std::floor(x); },
     .slope = nullptr,
     .ulps = 0},
    {.name = "roundeven",
     .value = [](double x) { return std::nearbyint(x); },
     .slope = nullptr,
     .ulps = 0},
    {.name = "round_to_f16",
     .value = [](double x) { return roundTo(ElementType::F16, x); },
     .slope = [](double) { return 1.0; },
     .ulps = 0},
};

const Function *lanewise::check::findFunction(std::string_view name) {
  const Function *found = std::ranges::find(functions, name, &Function::name);
  return found == std::end(functions) ? nullptr : found;
}
