// Puts the activations together with bias, gate, dropout, residual and scale,
// forward and backward.

#include "verify/check/LibraryReference.h"

#include "lanewise/support/Tensor.h"
#include "support/Text.h"
#include "verify/check/Activations.h"
#include "verify/check/FusedSteps.h"
#include "verify/check/RopeReference.h"
#include "verify/check/RowReference.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;
using Cell = std::optional<size_t>;

namespace {
/// The gate or the up of a kernel: where it, its bias and its gradient are.
struct Argument {
  Cell input, bias, gradient;

  /// The sum with the bias is an f32, like any other value in a kernel.
  double read(const Instance &instance) const {
    double value = input ? instance.loaded[*input] : 1;
    if (bias)
      value = static_cast<float>(value) +
              static_cast<float>(instance.loaded[*bias]);
    return instance.flushes && std::abs(value) < FLT_MIN ? 0 : value;
  }
};

class ActivationReference {
public:
  ActivationReference(Activation activation, std::optional<Rng> rng,
                      const Signature &signature);

  void operator()(const Row &row, Grid<Expected> &stored) const {
    for (int64_t column = 0; column < row.columns(); ++column)
      expectAt(row[column], stored[column]);
  }

private:
  void expectAt(const Instance &instance, std::span<Expected> stored) const;
  Expected forward(double x, double multiplier, double scale) const;

  Activation activation;
  std::optional<Rng> rng;
  Argument gate, up;
  Cell y, dy, mask, residual, dresidual;
  bool truncates;
};
} // namespace

static Argument findArgument(const Signature &signature,
                             const std::string &ownName, unsigned part) {
  auto find = [&](const std::string &prefix) {
    Cell own = findCell(signature, prefix + ownName);
    return own ? own : findCell(signature, prefix + "x", part);
  };
  return {find(""), findCell(signature, "bias", part), find("d")};
}

ActivationReference::ActivationReference(Activation activation,
                                         std::optional<Rng> rng,
                                         const Signature &signature)
    : activation(std::move(activation)), rng(rng),
      gate(findArgument(signature, "gate", 0)),
      up(findArgument(signature, "up", 1)), y(findCell(signature, "y")),
      dy(findCell(signature, "dy")), mask(findCell(signature, "mask")),
      residual(findCell(signature, "residual")),
      dresidual(findCell(signature, "dresidual")),
      truncates(rng == Rng::Hardware) {}

Expected ActivationReference::forward(double x, double multiplier,
                                      double scale) const {
  const Curve &curve = activation.gate;
  if (activation.up)
    return expect(
        product({curve.value(x), activation.up->value(multiplier), scale}));
  if (scale != 1)
    return expect(product({curve.value(x), scale}));
  Expected expected = expect(curve.value(x));
  expected.range = curve.range;
  if (x == 0 && curve.isExactAtZero)
    expected.kind = Kind::Exact;
  return expected;
}

void ActivationReference::expectAt(const Instance &instance,
                                   std::span<Expected> stored) const {
  double x = gate.read(instance), multiplier = up.read(instance);
  double incoming = dy ? instance.loaded[*dy] : 1;
  Dropout dropout = drawDropout(rng, instance);
  double outputScale = 1 / floatScalar(instance.scalars, "scale", 1);
  double scale = dropout.scale * outputScale;
  // Among several inputs, only an infinite x has a limit, and only forward.
  bool isUnary = !activation.up && !gate.bias && !(dy && gate.input);
  bool hasNoPromise =
      !isUnary &&
      (std::isinf(multiplier) || std::isinf(incoming) || (dy && std::isinf(x)));

  auto store = [&](Cell cell, Expected expected) {
    if (!cell)
      return;
    bool isCutOff = dy && expected.kind == Kind::Exact;
    if ((hasNoPromise && !isCutOff) ||
        (truncates && std::isnan(expected.value)))
      expected.kind = Kind::Unspecified;
    // Truncation may use the whole ULP, on top of f32's own error.
    if (truncates)
      expected.bounds = widen(Interval::of(expected.value), 0x1p-19, 0);
    if (dropout.isKept == false)
      expected = {.kind = Kind::PositiveZero};
    expected.mayBeDropped = !dropout.isKept;
    stored[*cell] = expected;
  };
  if (mask)
    stored[*mask] = {dropout.isKept == true ? 1.0 : 0.0,
                     dropout.isKept ? Kind::Exact : Kind::Unspecified};
  if (y) {
    store(y, forward(x, multiplier, scale));
    if (residual)
      stored[*y] =
          addResidual(stored[*y], instance.loaded[*residual], outputScale);
    return;
  }
  if (dresidual)
    stored[*dresidual] = {incoming};
  Term ofUp = activation.up ? activation.up->value(multiplier) : 1;
  store(gate.gradient,
        expect(product({activation.gate.slope(x), ofUp, incoming, scale})));
  if (activation.up)
    store(up.gradient,
          expect(product({activation.gate.value(x),
                          activation.up->slope(multiplier), incoming, scale})));
}

Result<Reference> check::libraryReference(const Spec &spec,
                                          const Signature &signature) {
  KeyReader keys(spec.keys);
  if (spec.kernel == "rope")
    return ropeReference(keys, signature);
  std::optional<Rng> rng;
  if (spec.kernel == "dropout" || keys.flag("dropout", false))
    rng = keys.choice("rng", Rng::Threefry, namesOf(Rng()));
  if (Reference ofRows = rowReference(spec.kernel, keys, rng, signature))
    return ofRows;
  std::optional<Activation> activation = findActivation(spec.kernel, keys);
  if (!activation)
    return unsupported("there is no reference for " + quote(spec.kernel));
  return Reference(ActivationReference(*std::move(activation), rng, signature));
}
