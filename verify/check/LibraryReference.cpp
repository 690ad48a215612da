// Puts the activations together with bias, gate, dropout and scale, forward and
// backward, and does the same for RoPE.

#include "verify/check/LibraryReference.h"

#include "lanewise/support/Tensor.h"
#include "support/Text.h"
#include "verify/check/Activations.h"
#include "verify/check/RandomBits.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;
using Slot = std::optional<size_t>;

static Expected expect(Term term) {
  if (term.cut == Term::Cut::Yes)
    return {0, Kind::Exact};
  if (term.cut == Term::Cut::Maybe && !std::isfinite(term.value))
    return {.kind = Kind::Unspecified};
  Expected expected = {term.value,
                       term.mayOverflow ? Kind::Unspecified : Kind::Rounded,
                       term.slack};
  if (term.isAtCorner)
    expected.bounds = widen(Interval::of(term.value), 0, term.slack);
  return expected;
}

static bool isInfinite(double value) { return std::isinf(value); }

//===----------------------------------------------------------------------===//
// Activations and dropout
//===----------------------------------------------------------------------===//

namespace {
/// The gate or the up of a kernel: where it, its bias and its gradient are.
struct Argument {
  Slot input, bias, gradient;

  /// The sum with the bias is an f32, like any other value in a kernel.
  double read(const Instance &instance) const {
    double value = input ? instance.loaded[*input] : 1;
    if (bias)
      value = static_cast<float>(value) +
              static_cast<float>(instance.loaded[*bias]);
    return instance.flushes && std::abs(value) < FLT_MIN ? 0 : value;
  }
};

struct Dropout {
  /// Absent where the generator's state is not known.
  std::optional<bool> isKept = true;
  double scale = 1;
};

class ActivationReference {
public:
  ActivationReference(Activation activation, std::optional<Rng> rng,
                      const Signature &signature);

  void operator()(const Instance &instance, std::span<Expected> stored) const;

private:
  Dropout drawDropout(const Instance &instance) const;
  Expected forward(double x, double multiplier, double scale) const;

  Activation activation;
  std::optional<Rng> rng;
  Argument gate, up;
  Slot y, dy, mask;
  bool truncates;
};
} // namespace

static Argument findArgument(const Signature &signature,
                             const std::string &ownName, unsigned part) {
  auto find = [&](const std::string &prefix) {
    Slot own = findSlot(signature, prefix + ownName);
    return own ? own : findSlot(signature, prefix + "x", part);
  };
  return {find(""), findSlot(signature, "bias", part), find("d")};
}

ActivationReference::ActivationReference(Activation activation,
                                         std::optional<Rng> rng,
                                         const Signature &signature)
    : activation(std::move(activation)), rng(rng),
      gate(findArgument(signature, "gate", 0)),
      up(findArgument(signature, "up", 1)), y(findSlot(signature, "y")),
      dy(findSlot(signature, "dy")), mask(findSlot(signature, "mask")),
      truncates(rng == Rng::Hardware) {}

static double floatScalar(const Instance &instance, std::string_view name,
                          double fallback) {
  auto found = instance.scalars.find(name);
  return found == instance.scalars.end()
             ? fallback
             : std::bit_cast<float>(static_cast<uint32_t>(found->second));
}

Dropout ActivationReference::drawDropout(const Instance &instance) const {
  double p = rng ? floatScalar(instance, "p", 0) : 0;
  if (p == 0 || p == 1)
    return {p == 0};
  if (rng == Rng::Hardware)
    return {std::nullopt, 1 / (1 - p)};
  return {randomBits(*rng, 0, instance.scalars, instance.row,
                     instance.column) >= std::floor(p * 65536 + 0.5),
          1 / (1 - p)};
}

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

void ActivationReference::operator()(const Instance &instance,
                                     std::span<Expected> stored) const {
  double x = gate.read(instance), multiplier = up.read(instance);
  double incoming = dy ? instance.loaded[*dy] : 1;
  Dropout dropout = drawDropout(instance);
  double scale = dropout.scale / floatScalar(instance, "scale", 1);
  // Only a function of one input has a limit.
  bool isUnary = !activation.up && !gate.bias && !(dy && gate.input);
  bool hasNoPromise =
      !isUnary && llvm::any_of(std::array{x, multiplier, incoming}, isInfinite);

  auto store = [&](Slot slot, Expected expected) {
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
    stored[*slot] = expected;
  };
  if (mask)
    stored[*mask] = {dropout.isKept == true ? 1.0 : 0.0,
                     dropout.isKept ? Kind::Exact : Kind::Unspecified};
  if (y)
    return store(y, forward(x, multiplier, scale));
  Term ofUp = activation.up ? activation.up->value(multiplier) : 1;
  store(gate.gradient,
        expect(product({activation.gate.slope(x), ofUp, incoming, scale})));
  if (activation.up)
    store(up.gradient,
          expect(product({activation.gate.value(x),
                          activation.up->slope(multiplier), incoming, scale})));
}

//===----------------------------------------------------------------------===//
// RoPE
//===----------------------------------------------------------------------===//

/// a * b + c * d.
static Expected rotateOnce(double a, double b, double c, double d) {
  return expect(sum(product({a, b}), product({c, d})));
}

static Expected rotateStaged(double a, double b, double c, double d) {
  auto round = [](double x) {
    return roundTo(ElementType::BF16, roundTo(ElementType::F32, x));
  };
  auto isSubnormal = [](double x) { return x != 0 && std::abs(x) < FLT_MIN; };
  double first = round(a * b), second = round(c * d);
  if (llvm::any_of(std::array{a, b, c, d, a * b, c * d, first + second},
                   isSubnormal) ||
      std::isinf(first) || std::isinf(second))
    return {.kind = Kind::Unspecified};
  return {round(first + second), Kind::Exact};
}

static Reference ropeReference(const Signature &signature, bool isStaged,
                               bool isBackward) {
  auto slotWith = [&](Indexing indexing) {
    return *findSlot(signature, signature.findView(indexing)->name);
  };
  return [rotate = isStaged ? rotateStaged : rotateOnce, isBackward, isStaged,
          type = signature.findView(Indexing::Element)->type,
          pair = slotWith(Indexing::Element),
          table = slotWith(Indexing::Table)](const Instance &instance,
                                             std::span<Expected> stored) {
    double low = instance.loaded[pair], high = instance.loaded[pair + 1];
    double cos = instance.loaded[table], sin = instance.loaded[table + 1];
    // The transpose of a rotation turns the other way.
    if (isBackward)
      sin = -sin;
    stored[pair] = rotate(low, cos, -high, sin);
    stored[pair + 1] = rotate(low, sin, high, cos);
    for (Expected &expected : stored.subspan(pair, 2)) {
      if (isStaged)
        expected.value = roundTo(type, expected.value);
      if (std::isinf(low) || std::isinf(high))
        expected.kind = Kind::Unspecified;
    }
  };
}

Result<Reference> check::libraryReference(const Spec &spec,
                                          const Signature &signature) {
  KeyReader keys(spec.keys);
  if (spec.kernel == "rope")
    return ropeReference(signature, keys.text("rounding", "") == "staged",
                         keys.flag("backward", false));
  std::optional<Activation> activation = findActivation(spec.kernel, keys);
  if (!activation)
    return unsupported("there is no reference for " + quote(spec.kernel));
  std::optional<Rng> rng;
  if (spec.kernel == "dropout" || keys.flag("dropout", false))
    rng = keys.choice("rng", Rng::Threefry, namesOf(Rng()));
  return Reference(ActivationReference(*std::move(activation), rng, signature));
}
