// Reads an expression straight into a builder.
//
//   body    = {name "=" choice ";"} [name "="] choice [";"]
//   choice  = binary ["?" choice ":" choice]
//   binary  = unary {operator unary}    || && comparisons +- */, loosest first
//   unary   = ("-" | "+" | "!") unary | primary [("^" | "**") whole-number]
//   primary = number | name | name "(" [choice {"," choice}] ")"
//           | "(" choice ")"

#ifndef LANEWISE_BUILDERS_EXPR_PARSER_H
#define LANEWISE_BUILDERS_EXPR_PARSER_H

#include "builders/expr/Functions.h"
#include "lanewise/builders/Builder.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

namespace lanewise::expr {

inline constexpr unsigned maxDepth = 200;

/// Gives the value of a name that the body does not define. It is called for
/// each use, from left to right.
using NameResolver = llvm::function_ref<Value(llvm::StringRef name)>;

/// Whether `name` stands for a number in every body, as `pi` does.
bool isConstant(llvm::StringRef name);

/// A value may be an f32, an integer or a condition.
struct ParsedBody {
  /// Null if the body ends in a definition.
  Value result;
  llvm::StringMap<Value> definitions;
};

/// An error shows its place with a caret. Unless `mayEndInDefinition`, a body
/// needs a result.
Result<ParsedBody> parse(llvm::StringRef body, Builder &builder,
                         NameResolver resolve, const Functions &functions,
                         bool mayEndInDefinition);

} // namespace lanewise::expr

#endif // LANEWISE_BUILDERS_EXPR_PARSER_H
