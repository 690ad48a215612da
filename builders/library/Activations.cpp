#include "builders/library/Activations.h"

using namespace lanewise;

template <Operator Op>
static Value whole(Builder &b, Value x, double) {
  return b.apply(Op, {x});
}

static Value relu(Builder &b, Value x, double) { return b.max(x, 0); }

static Value relu2(Builder &b, Value x, double) {
  Value positive = b.max(x, 0);
  return b.mul(positive, positive);
}

static Value leakyRelu(Builder &b, Value x, double slope) {
  // 0 * -infinity would be NaN.
  if (static_cast<float>(slope) == 0)
    return b.max(x, 0);
  return b.select(b.greater(x, 0), x, b.mul(x, slope));
}

static Value elu(Builder &b, Value x, double alpha) {
  return b.select(b.greater(x, 0), x, b.mul(b.expm1(x), alpha));
}

// Below their floors these two are zero in f32, and -infinity * 0 would be NaN.

static Value quickGelu(Builder &b, Value x, double) {
  Value floored = b.max(x, -64);
  return b.mul(floored, b.sigmoid(b.mul(floored, 1.702)));
}

static Value mish(Builder &b, Value x, double) {
  Value floored = b.max(x, -112);
  return b.mul(floored, b.tanh(b.softplus(floored)));
}

static Value hardswish(Builder &b, Value x, double) {
  Value floored = b.max(x, -3);
  Value curve = b.mul(b.mul(floored, b.add(floored, 3)), 1.0 / 6);
  return b.select(b.greaterEqual(x, 3), x, curve);
}

static Value softcap(Builder &b, Value x, double cap) {
  return b.mul(b.tanh(b.mul(x, 1 / cap)), cap);
}

static Value sigmoidViaExp2(Builder &b, Value x, double) {
  return b.sigmoidViaExp2(x);
}

static Value tanhViaExp2(Builder &b, Value x, double) {
  return b.tanhViaExp2(x);
}

std::span<const Activation> lanewise::allActivations() {
  using enum Operator;
  using Parameter = Activation::Parameter;
  static constexpr Activation all[] = {
      {"exp", "e^x", whole<Exp>},
      {"sigmoid", "1 / (1 + e^-x)", whole<Sigmoid>},
      {"tanh", "tanh(x)", whole<Tanh>},
      {"relu", "max(x, 0)", relu},
      {"relu2", "max(x, 0)^2", relu2},
      {"leaky_relu", "x above 0, else slope * x", leakyRelu,
       Parameter{"slope", 0.01, -1000, 1000}},
      {"elu", "x above 0, else alpha * (e^x - 1)", elu,
       Parameter{"alpha", 1, -1000, 1000}},
      {"silu", "x * sigmoid(x)", whole<Silu>},
      {"gelu", "x * (1 + erf(x / sqrt(2))) / 2", whole<Gelu>},
      {"gelu_tanh", "GELU's tanh form", whole<GeluTanh>},
      {"quick_gelu", "x * sigmoid(1.702 * x)", quickGelu},
      {"softplus", "log(1 + e^x)", whole<Softplus>},
      {"mish", "x * tanh(softplus(x))", mish},
      {"hardswish", "x * min(max(x + 3, 0), 6) / 6", hardswish},
      {"softcap", "cap * tanh(x / cap)", softcap,
       Parameter{"cap", 50, 0.001, 1000}},
      {"sigmoid_via_exp2", "sigmoid, op for op as AMD's rocke has it",
       sigmoidViaExp2, std::nullopt, Promise::Steps},
      {"tanh_via_exp2", "tanh as rocke has it: NaN from 44.36, inexact near 0",
       tanhViaExp2, std::nullopt, Promise::Steps},
  };
  return all;
}

Value lanewise::clampedSwiglu(Builder &b, Value gate, Value up, double alpha,
                              double limit) {
  Value capped = b.min(gate, limit);
  // With the bound first, the gradient at -limit is 1, as in PyTorch's clamp.
  Value clamped = b.max(-limit, b.min(up, limit));
  return b.mul(b.mul(capped, b.sigmoid(b.mul(capped, alpha))),
               b.add(clamped, 1));
}
