#include "builders/library/Inputs.h"

using namespace lanewise;

Gating lanewise::readGating(KeyReader &keys) {
  return keys.choice("gating", Gating::Halves,
                     {"halves", "tensors", "interleaved"});
}

static ViewRef declareBias(Builder &b, ElementType type, Access access) {
  return b.declare({"bias", type, Role::Input, access, Indexing::Column});
}

Value lanewise::loadBiased(Builder &b, ElementType type, bool hasBias) {
  ViewRef input = b.input("x", type);
  if (!hasBias)
    return b.load(input);
  ViewRef bias = declareBias(b, type, Access::Plain);
  return b.add(b.load(input), b.load(bias));
}

GateAndUp lanewise::loadGated(Builder &b, ElementType type, Gating gating,
                              bool hasBias) {
  Access access =
      gating == Gating::Interleaved ? Access::Adjacent : Access::Halves;
  GateAndUp loaded;
  if (gating == Gating::Tensors) {
    ViewRef gates = b.input("gate", type), ups = b.input("up", type);
    loaded = {b.load(gates), b.load(ups)};
  } else {
    ViewRef x = b.input("x", type, access);
    loaded = {b.load(x, 0), b.load(x, 1)};
  }
  if (!hasBias)
    return loaded;
  ViewRef bias = declareBias(b, type, access);
  return {b.add(loaded.gate, b.load(bias, 0)),
          b.add(loaded.up, b.load(bias, 1))};
}
