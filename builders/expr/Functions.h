// The functions that an expression can call.

#ifndef LANEWISE_BUILDERS_EXPR_FUNCTIONS_H
#define LANEWISE_BUILDERS_EXPR_FUNCTIONS_H

#include "lanewise/builders/Builder.h"

#include <functional>

namespace lanewise::expr {

struct Function {
  unsigned minArguments, maxArguments;
  /// The arguments are f32, or numbers as they were written.
  std::function<Value(Builder &, std::span<const Operand>)> build;
};

using Functions = std::map<std::string, Function, std::less<>>;

/// By name. `select`, which takes a condition, is the parser's own.
const Functions &allFunctions();

} // namespace lanewise::expr

#endif // LANEWISE_BUILDERS_EXPR_FUNCTIONS_H
