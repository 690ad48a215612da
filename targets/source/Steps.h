// How each op of a lowered body is spelled. The functions that the spellings
// call are in steps/, once for each language.

#ifndef LANEWISE_TARGETS_SOURCE_STEPS_H
#define LANEWISE_TARGETS_SOURCE_STEPS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::source {

struct Language {
  static const Language &of(TargetFamily family);

  const char *name;
  const char *includes;
  std::string steps;
  const char *qualifiers;
  /// For f32, i32 and i1: the types that callers pass, and those of the steps.
  std::array<const char *, 3> parameterTypes, valueTypes;
  const char *booleans;
  /// An i32 constant, given as a signed number.
  const char *integer;
  /// Its compiler cannot spill. 0 if it can.
  unsigned registers;
};

/// A pattern for `formatText`, with {0}, {1} and {2} for the operands. Empty
/// for an op that no recipe leaves.
std::string patternOf(mlir::Operation *op);

std::string spellConstant(mlir::TypedAttr constant, const Language &language);

} // namespace lanewise::source

#endif // LANEWISE_TARGETS_SOURCE_STEPS_H
