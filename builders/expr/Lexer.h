// Splits an expression into tokens, and points at them in errors.

#ifndef LANEWISE_BUILDERS_EXPR_LEXER_H
#define LANEWISE_BUILDERS_EXPR_LEXER_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace lanewise::expr {

inline constexpr size_t maxLength = 100'000;

struct Token {
  enum Kind { Name, Number, Symbol, End };

  Kind kind;
  /// A part of the source.
  llvm::StringRef text;
  double number = 0;
};

/// The last token is End.
Result<std::vector<Token>> tokenize(llvm::StringRef source);

/// `message`, then the line of `source` that holds `place`, then a caret.
Status errorAt(llvm::StringRef source, llvm::StringRef place,
               llvm::StringRef message);

} // namespace lanewise::expr

#endif // LANEWISE_BUILDERS_EXPR_LEXER_H
