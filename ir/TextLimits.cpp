#include "ir/TextLimits.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace lanewise;
using llvm::StringRef;

static constexpr size_t maxBytes = size_t{8} << 20;
static constexpr size_t maxExpandedBytes = size_t{64} << 20;
static constexpr size_t maxDepth = 100;
static constexpr size_t maxWordLength = 1000;
static constexpr size_t maxIntegerWidth = 1024;

namespace {
class Scanner {
public:
  explicit Scanner(StringRef text) : rest(text) {}

  Status scanToken();

  StringRef rest;

private:
  struct Level {
    char closer;
    /// The depth just inside the bracket.
    size_t depth;
  };
  /// What a use of an alias stands for.
  struct Alias {
    size_t depth = 0, bytes = 0;
  };

  void skipString();
  void scanPunctuation();
  Status scanWord();
  void scanAlias(StringRef name);
  void grow(size_t deeper, size_t bytes);

  std::vector<Level> open = {{0, 0}};
  /// Open brackets, and the operators of the expressions that are under way.
  size_t depth = 0;
  size_t deepest = 0, expandedBytes = 0;
  llvm::StringMap<Alias> aliases;
  Alias *defining = nullptr;
};
} // namespace

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.?").contains(c);
}

static bool isSigil(char c) { return StringRef("#!%@^").contains(c); }

/// Whether `word` is, or is a shape that ends in, a huge integer type.
static bool endsInHugeInteger(StringRef word) {
  auto [before, digits] = word.rsplit('i');
  size_t width = 0;
  return !isSigil(word.front()) && !digits.getAsInteger(10, width) &&
         width > maxIntegerWidth &&
         (before.empty() || StringRef("xsu").contains(before.back()));
}

void Scanner::grow(size_t deeper, size_t bytes) {
  deepest = std::max(deepest, depth + deeper);
  expandedBytes += bytes;
  if (defining)
    *defining = {std::max(defining->depth, depth + deeper),
                 defining->bytes + bytes};
}

void Scanner::skipString() {
  size_t end = 1;
  while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
    end += rest[end] == '\\' ? 2 : 1;
  grow(0, end);
  rest = rest.substr(end + 1);
}

void Scanner::scanPunctuation() {
  if (rest.consume_front("->") || rest.consume_front("<="))
    return;
  char c = rest.front();
  rest = rest.drop_front();
  if (size_t kind = StringRef("([{<").find(c); kind != StringRef::npos) {
    open.push_back({")]}>"[kind], ++depth});
  } else if (c == open.back().closer && open.size() > 1) {
    depth = open.back().depth - 1;
    open.pop_back();
  } else if (StringRef("+-*").contains(c)) {
    ++depth;
  } else if (StringRef(",:=").contains(c)) {
    depth = open.back().depth;
  }
  grow(0, 1);
}

void Scanner::scanAlias(StringRef name) {
  if (open.size() == 1 && rest.ltrim().starts_with("=")) {
    defining = &aliases[name];
    return;
  }
  Alias alias = aliases.lookup(name);
  grow(alias.depth, alias.bytes);
  // For %name#N the parser makes room for N results.
  if (uint32_t number = 0; !name.drop_front().getAsInteger(10, number))
    grow(0, size_t{16} * number);
}

Status Scanner::scanWord() {
  StringRef word =
      rest.take_front(1 + rest.drop_front().take_while(isWordCharacter).size());
  if (word.size() > maxWordLength)
    return invalidArgument(
        formatText("a name, number or shape is longer than {0} characters",
                   maxWordLength));
  if (endsInHugeInteger(word))
    return invalidArgument(
        formatText("an integer type is wider than {0} bits", maxIntegerWidth));
  rest = rest.drop_front(word.size());
  if (word.starts_with("#") || word.starts_with("!"))
    scanAlias(word);
  else if (word == "floordiv" || word == "ceildiv" || word == "mod")
    ++depth;
  else if (open.size() == 1 && llvm::isAlpha(word.front()) &&
           (word == "module" || word.contains('.')))
    defining = nullptr;
  grow(0, word.size());
  return {};
}

Status Scanner::scanToken() {
  if (rest.starts_with("//"))
    rest = rest.substr(rest.find_first_of("\r\n"));
  else if (rest.front() == '"')
    skipString();
  else if (isWordCharacter(rest.front()) || isSigil(rest.front()))
    LW_TRY(scanWord());
  else
    scanPunctuation();
  if (deepest > maxDepth)
    return invalidArgument(formatText(
        "brackets, aliases and operators nest more than {0} deep", maxDepth));
  if (expandedBytes > maxExpandedBytes)
    return invalidArgument(
        formatText("aliases and result numbers stand for more than {0} MiB",
                   maxExpandedBytes >> 20));
  return {};
}

Status lanewise::checkTextLimits(std::string_view text,
                                 std::string_view fileName) {
  if (text.size() > maxBytes)
    return invalidArgument(formatText("{0}: MLIR text is limited to {1} MiB",
                                      fileName, maxBytes >> 20));
  Scanner scanner(text);
  while (!(scanner.rest = scanner.rest.ltrim()).empty()) {
    if (Status status = scanner.scanToken(); !status.ok())
      return status.in(formatText(
          "{0}:{1}", fileName,
          StringRef(text).drop_back(scanner.rest.size()).count('\n') + 1));
  }
  return {};
}
