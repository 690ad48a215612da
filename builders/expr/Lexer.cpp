#include "builders/expr/Lexer.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::expr;
using llvm::StringRef;

Status expr::errorAt(StringRef source, StringRef place, StringRef message) {
  constexpr size_t margin = 50;
  StringRef before = source.take_front(place.begin() - source.begin());
  StringRef after = source.drop_front(before.size());
  size_t line = before.count('\n') + 1;
  before = before.substr(before.rfind('\n') + 1);
  after = after.substr(0, after.find_first_of("\r\n"));

  std::string shown =
      (before.size() > margin ? "..." : "") + before.take_back(margin).str();
  std::string caret = std::string(shown.size(), ' ') + '^';
  if (place.size() > 1)
    caret.append(std::min(place.size(), margin) - 1, '~');
  shown +=
      after.take_front(margin).str() + (after.size() > margin ? "..." : "");
  // One column for each byte keeps the caret in line, and the terminal safe.
  for (char &c : shown)
    if (!llvm::isPrint(c))
      c = llvm::isSpace(c) ? ' ' : '?';
  return invalidArgument(formatText("body:{0}:{1}: {2}\n  {3}\n  {4}", line,
                                    before.size() + 1, message, shown, caret));
}

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Takes in trailing letters too, so that "2x" is one bad number.
static StringRef numberAt(StringRef rest) {
  size_t length = 1;
  while (length < rest.size() &&
         (isWordCharacter(rest[length]) || rest[length] == '.' ||
          (StringRef("+-").contains(rest[length]) &&
           llvm::toLower(rest[length - 1]) == 'e')))
    ++length;
  return rest.take_front(length);
}

static Result<Token> readNumber(StringRef source, StringRef rest) {
  StringRef text = numberAt(rest), digits = text;
  digits.consume_back("f");
  std::optional<double> value = parseNumber(digits);
  if (!value)
    return errorAt(source, text, "invalid number " + quote(text));
  if (std::isinf(static_cast<float>(*value)))
    return errorAt(source, text, quote(text) + " is too large for f32");
  return Token{Token::Number, text, *value};
}

static Result<Token> readToken(StringRef source, StringRef rest) {
  if (llvm::isDigit(rest.front()) || rest.front() == '.')
    return readNumber(source, rest);
  if (isWordCharacter(rest.front()))
    return Token{Token::Name, rest.take_while(isWordCharacter)};
  for (StringRef symbol :
       llvm::split("** <= >= == != && || + - * / ^ < > ! ? : ( ) , ; =", ' '))
    if (rest.starts_with(symbol))
      return Token{Token::Symbol, rest.take_front(symbol.size())};
  StringRef character = rest.take_front();
  return errorAt(source, character,
                 llvm::isASCII(character)
                     ? "unexpected character " + quote(character)
                     : "unexpected character: only ASCII is valid");
}

Result<std::vector<Token>> expr::tokenize(StringRef source) {
  if (source.size() > maxLength)
    return invalidArgument(formatText(
        "body is longer than the limit of {0} characters", maxLength));
  std::vector<Token> tokens;
  for (StringRef rest = source.ltrim(); !rest.empty(); rest = rest.ltrim()) {
    LW_ASSIGN(Token token, readToken(source, rest));
    tokens.push_back(token);
    rest = rest.drop_front(token.text.size());
  }
  tokens.push_back({Token::End, source.rtrim().take_back(0)});
  return tokens;
}
