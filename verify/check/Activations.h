// The library's activations and their derivatives, in closed form.

#ifndef LANEWISE_VERIFY_CHECK_ACTIVATIONS_H
#define LANEWISE_VERIFY_CHECK_ACTIVATIONS_H

#include "lanewise/builders/KeyReader.h"
#include "verify/check/Term.h"

#include <functional>

namespace lanewise::check {

struct Curve {
  std::function<Term(double)> value;
  /// At a corner, either side's slope passes.
  std::function<Term(double)> slope;
  Interval range;
  bool isExactAtZero = false;
};

/// `gate.value(x)`, or for a gated kernel `gate.value(x) * up->value(up)`.
struct Activation {
  Curve gate;
  std::optional<Curve> up;
};

/// Absent if `kernel` is no activation. Dropout's is the identity.
std::optional<Activation> findActivation(std::string_view kernel,
                                         KeyReader &keys);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_ACTIVATIONS_H
