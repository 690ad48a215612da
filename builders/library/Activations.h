// The library's activation functions.

#ifndef LANEWISE_BUILDERS_LIBRARY_ACTIVATIONS_H
#define LANEWISE_BUILDERS_LIBRARY_ACTIVATIONS_H

#include "lanewise/builders/Builder.h"

namespace lanewise {

struct Activation {
  /// A number that shapes the function, and is fixed at compile time.
  struct Parameter {
    std::string_view key;
    double defaultValue, min, max;
  };

  std::string_view name;
  std::string_view formula;
  Value (*build)(Builder &b, Value x, double parameter);
  std::optional<Parameter> parameter;
  /// One that is defined by its steps has no gated form.
  Promise promise = Promise::Formula;
};

std::span<const Activation> allActivations();

/// gpt-oss's (up + 1) * gate * sigmoid(alpha * gate), with the gate capped at
/// `limit` and `up` kept within it on both sides.
Value clampedSwiglu(Builder &b, Value gate, Value up, double alpha,
                    double limit);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_ACTIVATIONS_H
