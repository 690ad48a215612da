#include "builders/expr/Functions.h"

#include "builders/library/Activations.h"
#include "support/Text.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::expr;
using Arguments = std::span<const Operand>;

static Value callActivation(const Activation &activation, Builder &b,
                            Arguments arguments) {
  const Operand &x = arguments[0];
  double parameter =
      activation.parameter ? activation.parameter->defaultValue : 0;
  if (arguments.size() > 1) {
    auto [key, defaultValue, min, max] = *activation.parameter;
    std::optional<double> given = arguments[1].number;
    if (!given || *given < min || *given > max)
      b.fail(StatusCode::InvalidArgument,
             formatText("{0}'s {1} must be a number from {2} to {3}",
                        activation.name, key, formatNumber(min),
                        formatNumber(max)));
    parameter = given.value_or(defaultValue);
  }
  return activation.build(b, x.number ? b.constant(*x.number) : x.value,
                          parameter);
}

static Value clamp(Builder &b, Arguments arguments) {
  return b.min(b.max(arguments[1], arguments[0]), arguments[2]);
}

/// Over the row, or over groups of as many columns as a second argument says.
template <Value (Builder::*Reduction)(Operand, Scope, Builder::At)>
static Value reduce(Builder &b, Arguments arguments) {
  if (arguments.size() == 1)
    return (b.*Reduction)(arguments[0], Scope::row(), {});
  double size = arguments[1].number.value_or(0);
  if (size >= 2 && size <= maxGroupSize && size == std::trunc(size))
    return (b.*Reduction)(arguments[0], Scope::group(size), {});
  b.fail(StatusCode::InvalidArgument,
         formatText("a group's size must be a whole number from 2 to {0}",
                    maxGroupSize));
  return {};
}

const Functions &expr::allFunctions() {
  static const auto functions = [] {
    Functions all = {{"clamp", {3, 3, clamp}},
                     {"sum", {1, 2, reduce<&Builder::sum>}},
                     {"mean", {1, 2, reduce<&Builder::mean>}},
                     {"amax", {1, 2, reduce<&Builder::amax>}}};
    for (const OperatorInfo &info : allOperators())
      if (info.takesF32 && !info.takesI32 && info.op != Operator::ToInt)
        all[std::string(info.name)] = {
            info.arity, info.arity,
            [op = info.op](Builder &b, Arguments given) {
              return b.apply(op, given);
            }};
    for (const Activation &activation : allActivations())
      all[std::string(activation.name)] = {
          1, activation.parameter ? 2U : 1U,
          std::bind_front(callActivation, activation)};
    return all;
  }();
  return functions;
}
