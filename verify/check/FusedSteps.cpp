#include "verify/check/FusedSteps.h"

#include "verify/check/RandomBits.h"

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;

Dropout check::drawDropout(std::optional<Rng> rng, const Instance &instance) {
  double p = rng ? floatScalar(instance.scalars, "p", 0) : 0;
  if (p == 0 || p == 1)
    return {p == 0};
  if (rng == Rng::Hardware)
    return {std::nullopt, 1 / (1 - p)};
  return {randomBits(*rng, 0, instance.scalars, instance.row,
                     instance.column) >= std::floor(p * 65536 + 0.5),
          1 / (1 - p)};
}

Expected check::addResidual(const Expected &result, double residual,
                            double scale) {
  if (result.kind == Kind::Unspecified || result.mayBeDropped ||
      std::isinf(result.value) || std::isinf(residual))
    return {.kind = Kind::Unspecified};
  Term unscaled = {result.value / scale, result.slack / scale};
  Term total = sum(unscaled, residual);
  total.mayOverflow |= std::abs(total.value) > FLT_MAX;
  return expect(product({total, scale}));
}
