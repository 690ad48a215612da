#include "builders/expr/Parser.h"

#include "builders/Conversion.h"
#include "builders/expr/Functions.h"
#include "builders/expr/Lexer.h"
#include "support/Text.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>
#include <numbers>

using namespace lanewise;
using namespace lanewise::expr;
using llvm::StringRef;

namespace {
enum Level { OrLevel, AndLevel, CompareLevel, SumLevel, ProductLevel };

struct Infix {
  StringRef symbol;
  Level level;
  Operator op;
};

constexpr Infix infixes[] = {
    {"||", OrLevel, Operator::Or},
    {"&&", AndLevel, Operator::And},
    {"==", CompareLevel, Operator::Equal},
    {"!=", CompareLevel, Operator::NotEqual},
    {"<", CompareLevel, Operator::Less},
    {"<=", CompareLevel, Operator::LessEqual},
    {">", CompareLevel, Operator::Greater},
    {">=", CompareLevel, Operator::GreaterEqual},
    {"+", SumLevel, Operator::Add},
    {"-", SumLevel, Operator::Sub},
    {"*", ProductLevel, Operator::Mul},
    {"/", ProductLevel, Operator::Div},
};

constexpr std::pair<StringRef, double> constants[] = {
    {"pi", std::numbers::pi}, {"inf", INFINITY}, {"nan", NAN}};

/// A value, with the token to blame if it is of no use where it stands.
struct Term {
  Operand operand;
  StringRef place;
};

class Parser {
public:
  Parser(StringRef source, llvm::ArrayRef<Token> tokens, Builder &builder,
         NameResolver resolve, const Functions &functions)
      : source(source), tokens(tokens), b(builder), resolve(resolve),
        functions(functions) {
    for (auto [name, number] : constants)
      known.try_emplace(name, number);
  }

  Result<ParsedBody> parseBody(bool mayEndInDefinition);

private:
  Status parseDefinition(ParsedBody &body);
  Result<Term> parseChoice();
  Result<Term> parseBinary(int loosest);
  Result<Term> parseUnary();
  Result<Term> parsePower(const Term &base);
  Result<Term> parsePrimary();
  Result<Term> parseName(StringRef name);
  Result<Term> parseCall(StringRef name);

  Result<Term> combine(const Infix &infix, const Term &left, const Term &right,
                       StringRef place);
  Result<Term> select(const Term &condition, const Term &ifTrue,
                      const Term &ifFalse);
  Operand asNumber(const Term &term);
  std::array<Operand, 2> asAlike(const Term &first, const Term &second);
  Value asValue(const Term &term);
  Result<Value> asCondition(const Term &term);
  /// Turns an error of the builder into one at `place`.
  Result<Term> built(Value value, StringRef place);

  const Token &peek() const { return tokens.front(); }
  const Token &take() { return tokens.consume_front(); }
  bool accept(StringRef symbol);
  Status expect(StringRef symbol);
  Status expected(StringRef what) const;
  Status checkDepth() const;
  Status error(StringRef place, StringRef message) const {
    return errorAt(source, place, message);
  }

  StringRef source;
  llvm::ArrayRef<Token> tokens;
  Builder &b;
  NameResolver resolve;
  const Functions &functions;
  llvm::StringMap<Operand> known;
  unsigned depth = 0;
};
} // namespace

bool Parser::accept(StringRef symbol) {
  if (peek().text != symbol)
    return false;
  take();
  return true;
}

Status Parser::expected(StringRef what) const {
  return error(
      peek().text,
      formatText("expected {0}, but found {1}", what,
                 peek().kind == Token::End ? "the end" : quote(peek().text)));
}

Status Parser::expect(StringRef symbol) {
  return accept(symbol) ? Status() : expected(quote(symbol));
}

Status Parser::checkDepth() const {
  if (depth <= maxDepth)
    return {};
  return error(peek().text,
               formatText("nesting is deeper than the limit of {0}", maxDepth));
}

Result<Term> Parser::built(Value value, StringRef place) {
  if (!b.status().ok())
    return error(place, b.status().message());
  return Term{value, place};
}

/// An f32. A condition counts as 1 or 0.
Operand Parser::asNumber(const Term &term) {
  if (term.operand.number)
    return term.operand;
  return convert(b, term.operand.value, ValueType::F32);
}

/// Two i32 if one term is an integer, and the other is too or is a whole
/// number. Otherwise two f32.
std::array<Operand, 2> Parser::asAlike(const Term &first, const Term &second) {
  auto isInteger = [&](const Term &term) {
    return b.typeOf(term.operand.value) == ValueType::I32;
  };
  auto isWhole = [&](const Term &term) {
    double number = term.operand.number.value_or(NAN);
    return isInteger(term) || (number == std::trunc(number) &&
                               number >= INT32_MIN && number <= INT32_MAX);
  };
  auto asInteger = [&](const Term &term) {
    return term.operand.number ? b.integer(*term.operand.number)
                               : term.operand.value;
  };
  if ((isInteger(first) && isWhole(second)) ||
      (isWhole(first) && isInteger(second)))
    return {asInteger(first), asInteger(second)};
  return {asNumber(first), asNumber(second)};
}

Result<Value> Parser::asCondition(const Term &term) {
  if (b.typeOf(term.operand.value) != ValueType::Bool)
    return error(term.place, "expected a condition, such as x > 0");
  return term.operand.value;
}

Result<Term> Parser::select(const Term &condition, const Term &ifTrue,
                            const Term &ifFalse) {
  LW_ASSIGN(Value holds, asCondition(condition));
  auto [first, second] = asAlike(ifTrue, ifFalse);
  return built(b.select(holds, first, second), condition.place);
}

Result<Term> Parser::combine(const Infix &infix, const Term &left,
                             const Term &right, StringRef place) {
  if (infix.level == ProductLevel)
    return built(b.apply(infix.op, {asNumber(left), asNumber(right)}), place);
  if (infix.level > AndLevel)
    return built(b.apply(infix.op, asAlike(left, right)), place);
  LW_ASSIGN(Value first, asCondition(left));
  LW_ASSIGN(Value second, asCondition(right));
  return built(b.apply(infix.op, {first, second}), place);
}

Value Parser::asValue(const Term &term) {
  return term.operand.number ? b.constant(*term.operand.number)
                             : term.operand.value;
}

Result<ParsedBody> Parser::parseBody(bool mayEndInDefinition) {
  ParsedBody body;
  while (peek().kind == Token::Name && tokens[1].text == "=") {
    LW_TRY(parseDefinition(body));
    bool isEnded = accept(";");
    if (mayEndInDefinition && peek().kind == Token::End)
      return body;
    if (!isEnded)
      return expected("';' and the expression to compute");
  }
  LW_ASSIGN(Term term, parseChoice());
  accept(";");
  if (peek().kind != Token::End)
    return expected("an operator or the end");
  body.result = asValue(term);
  return body;
}

Status Parser::parseDefinition(ParsedBody &body) {
  StringRef name = take().text;
  take();
  LW_ASSIGN(Term term, parseChoice());
  known.insert_or_assign(name, term.operand);
  body.definitions[name] = asValue(term);
  return {};
}

Result<Term> Parser::parseChoice() {
  llvm::SaveAndRestore nested(depth, depth + 1);
  LW_TRY(checkDepth());
  LW_ASSIGN(Term condition, parseBinary(OrLevel));
  if (!accept("?"))
    return condition;
  LW_ASSIGN(Term ifTrue, parseChoice());
  LW_TRY(expect(":"));
  LW_ASSIGN(Term ifFalse, parseChoice());
  return select(condition, ifTrue, ifFalse);
}

Result<Term> Parser::parseBinary(int loosest) {
  LW_ASSIGN(Term left, parseUnary());
  for (bool compared = false;;) {
    const Infix *infix =
        std::ranges::find(infixes, peek().text, &Infix::symbol);
    if (infix == std::end(infixes) || infix->level < loosest)
      return left;
    StringRef place = take().text;
    if (infix->level == CompareLevel && std::exchange(compared, true))
      return error(place, "comparisons do not chain; join them with &&");
    LW_ASSIGN(Term right, parseBinary(infix->level + 1));
    LW_ASSIGN(left, combine(*infix, left, right, place));
  }
}

Result<Term> Parser::parseUnary() {
  StringRef sign = peek().text;
  if (!accept("-") && !accept("+") && !accept("!")) {
    LW_ASSIGN(Term base, parsePrimary());
    return accept("^") || accept("**") ? parsePower(base) : base;
  }
  llvm::SaveAndRestore nested(depth, depth + 1);
  LW_TRY(checkDepth());
  LW_ASSIGN(Term term, parseUnary());
  if (sign == "+")
    return term;
  if (sign == "!") {
    LW_ASSIGN(Value condition, asCondition(term));
    return built(b.bitXor(condition, b.boolean(true)), sign);
  }
  if (term.operand.number)
    return Term{-*term.operand.number, sign};
  return built(b.neg(asNumber(term)), sign);
}

Result<Term> Parser::parsePower(const Term &base) {
  constexpr unsigned maxPower = 64;
  double power = peek().number;
  if (peek().kind != Token::Number || power != std::trunc(power) || power < 1 ||
      power > maxPower)
    return expected(formatText("a whole power from 1 to {0}", maxPower));
  take();
  auto bits = static_cast<unsigned>(power);
  Operand x = asNumber(base), result = x;
  for (unsigned bit = std::bit_floor(bits) / 2; bit != 0; bit /= 2) {
    result = b.mul(result, result);
    if (bits & bit)
      result = b.mul(result, x);
  }
  return Term{result, base.place};
}

Result<Term> Parser::parsePrimary() {
  if (peek().kind == Token::Number) {
    const Token &number = take();
    return Term{number.number, number.text};
  }
  if (peek().kind == Token::Name) {
    StringRef name = take().text;
    return accept("(") ? parseCall(name) : parseName(name);
  }
  if (!accept("("))
    return expected("a number, a name or '('");
  LW_ASSIGN(Term term, parseChoice());
  LW_TRY(expect(")"));
  return term;
}

Result<Term> Parser::parseName(StringRef name) {
  if (auto entry = known.find(name); entry != known.end())
    return Term{entry->second, name};
  return built(resolve(name), name);
}

static Status unknownFunction(StringRef name, const Functions &functions) {
  std::vector<std::string> names = {"select"};
  llvm::append_range(names, llvm::make_first_range(functions));
  llvm::sort(names);
  return unknownChoice("function", name, names);
}

Result<Term> Parser::parseCall(StringRef name) {
  bool isSelect = name == "select";
  auto function = functions.find(std::string_view(name));
  if (!isSelect && function == functions.end())
    return error(name, unknownFunction(name, functions).message());

  std::vector<Term> terms;
  for (bool hasMore = peek().text != ")"; hasMore; hasMore = accept(",")) {
    LW_ASSIGN(Term term, parseChoice());
    terms.push_back(term);
  }
  if (!accept(")"))
    return expected("',' or ')'");

  size_t least = isSelect ? 3 : function->second.minArguments;
  size_t most = isSelect ? 3 : function->second.maxArguments;
  if (terms.size() < least || terms.size() > most)
    return error(name,
                 formatText("{0} takes {1}{2} argument{3}, not {4}", name,
                            least < most ? formatText("{0} or ", least) : "",
                            most, most != 1 ? "s" : "", terms.size()));
  if (isSelect)
    return select(terms[0], terms[1], terms[2]);
  auto arguments = llvm::map_to_vector(
      terms, [&](const Term &term) { return asNumber(term); });
  return built(function->second.build(b, arguments), name);
}

bool expr::isConstant(StringRef name) {
  return llvm::is_contained(llvm::make_first_range(constants), name);
}

Result<ParsedBody> expr::parse(StringRef body, Builder &builder,
                               NameResolver resolve, const Functions &functions,
                               bool mayEndInDefinition) {
  LW_ASSIGN(std::vector<Token> tokens, tokenize(body));
  return Parser(body, tokens, builder, resolve, functions)
      .parseBody(mayEndInDefinition);
}
