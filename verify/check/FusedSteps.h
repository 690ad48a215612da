// The dropout, residual and scale that may follow a library kernel's function.

#ifndef LANEWISE_VERIFY_CHECK_FUSEDSTEPS_H
#define LANEWISE_VERIFY_CHECK_FUSEDSTEPS_H

#include "verify/check/Term.h"

namespace lanewise::check {

struct Dropout {
  /// Absent where the generator's state is not known.
  std::optional<bool> isKept = true;
  double scale = 1;
};

/// Without `rng`, there is no dropout.
Dropout drawDropout(std::optional<Rng> rng, const Instance &instance);

/// `result` has the output's scale already.
Expected addResidual(const Expected &result, double residual, double scale);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_FUSEDSTEPS_H
