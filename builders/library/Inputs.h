// How an elementwise kernel's arguments lie in memory: a gate beside its up,
// and a bias.

#ifndef LANEWISE_BUILDERS_LIBRARY_INPUTS_H
#define LANEWISE_BUILDERS_LIBRARY_INPUTS_H

#include "builders/library/Epilogue.h"
#include "lanewise/builders/Builder.h"
#include "lanewise/builders/KeyReader.h"

namespace lanewise {

enum class Gating { Halves, Tensors, Interleaved };

Gating readGating(KeyReader &keys);

/// Declares `x`, and `bias` if there is one, and gives their sum.
Value loadBiased(Builder &b, const Epilogue &layout, bool hasBias);

struct GateAndUp {
  Value gate, up;
};
GateAndUp loadGated(Builder &b, const Epilogue &layout, Gating gating,
                    bool hasBias);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_INPUTS_H
