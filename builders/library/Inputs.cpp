#include "builders/library/Inputs.h"

using namespace lanewise;

Gating lanewise::readGating(KeyReader &keys) {
  return keys.choice("gating", Gating::Halves,
                     {"halves", "tensors", "interleaved"});
}

Value lanewise::loadBiased(Builder &b, const Epilogue &layout, bool hasBias) {
  ViewRef input = layout.declareInput(b, "x");
  if (!hasBias)
    return b.load(input);
  ViewRef bias =
      layout.declareInput(b, "bias", Access::Plain, Indexing::Column);
  return b.add(b.load(input), b.load(bias));
}

GateAndUp lanewise::loadGated(Builder &b, const Epilogue &layout, Gating gating,
                              bool hasBias) {
  Access access =
      gating == Gating::Interleaved ? Access::Adjacent : Access::Halves;
  GateAndUp loaded;
  if (gating == Gating::Tensors) {
    ViewRef gates = layout.declareInput(b, "gate");
    ViewRef ups = layout.declareInput(b, "up");
    loaded = {b.load(gates), b.load(ups)};
  } else {
    ViewRef x = layout.declareInput(b, "x", access);
    loaded = {b.load(x, 0), b.load(x, 1)};
  }
  if (!hasBias)
    return loaded;
  ViewRef bias = layout.declareInput(b, "bias", access, Indexing::Column);
  return {b.add(loaded.gate, b.load(bias, 0)),
          b.add(loaded.up, b.load(bias, 1))};
}
