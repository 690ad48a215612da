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

/// The row, or groups of as many columns as a second argument says.
static Scope readScope(Builder &b, Arguments arguments) {
  if (arguments.size() == 1)
    return Scope::row();
  double size = arguments[1].number.value_or(0);
  if (size >= 2 && size <= maxGroupSize && size == std::trunc(size))
    return Scope::group(size);
  b.fail(StatusCode::InvalidArgument,
         formatText("a group's size must be a whole number from 2 to {0}",
                    maxGroupSize));
  return {};
}

template <Value (Builder::*Method)(Operand, Scope, Builder::At)>
static Value overScope(Builder &b, Arguments arguments) {
  return (b.*Method)(arguments[0], readScope(b, arguments), {});
}

template <Combiner Extreme>
static Value findExtreme(Builder &b, Arguments arguments) {
  return b.reduce(Extreme, arguments[0], readScope(b, arguments));
}

template <Value (Builder::*Method)(Operand, Operand, Builder::At)>
static Value onTwo(Builder &b, Arguments arguments) {
  return (b.*Method)(arguments[0], arguments[1], {});
}

static Value column(Builder &b, Arguments) { return b.column(); }

static Value detach(Builder &b, Arguments arguments) {
  return b.detach(arguments[0]);
}

const Functions &expr::allFunctions() {
  static const auto functions = [] {
    Functions all = {{"clamp", {3, 3, clamp}},
                     {"column", {0, 0, column}},
                     {"detach", {1, 1, detach}},
                     {"fmod", {2, 2, onTwo<&Builder::fmod>}},
                     {"remainder", {2, 2, onTwo<&Builder::remainder>}},
                     {"sum", {1, 2, overScope<&Builder::sum>}},
                     {"mean", {1, 2, overScope<&Builder::mean>}},
                     {"var", {1, 2, overScope<&Builder::variance>}},
                     {"amax", {1, 2, overScope<&Builder::amax>}},
                     {"row_max", {1, 2, findExtreme<Combiner::Max>}},
                     {"row_min", {1, 2, findExtreme<Combiner::Min>}},
                     {"softmax", {1, 2, overScope<&Builder::softmax>}},
                     {"log_softmax", {1, 2, overScope<&Builder::logSoftmax>}},
                     {"logsumexp", {1, 2, overScope<&Builder::logSumExp>}}};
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
