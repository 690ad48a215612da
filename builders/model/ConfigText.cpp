#include "builders/model/ConfigText.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using llvm::StringRef;

static constexpr StringRef nonFinite[] = {"Infinity", "-Infinity", "NaN"};

/// Takes a string, a non-finite number or else one character off `text`.
static StringRef takeToken(StringRef &text) {
  size_t length = 1;
  if (text.front() == '"') {
    while (length < text.size() && text[length] != '"')
      length += text[length] == '\\' ? 2 : 1;
    ++length;
  }
  for (StringRef word : nonFinite)
    if (text.starts_with(word))
      length = word.size();
  StringRef token = text.take_front(length);
  text = text.substr(length);
  return token;
}

/// Takes a member's colon and object off `text`. Gives an empty object with as
/// many lines, so that errors still name the right one.
static std::string takeObject(StringRef &text) {
  std::string empty = ":{";
  for (int depth = 0; !text.empty();) {
    StringRef token = takeToken(text);
    if (token == "\n")
      empty += '\n';
    depth += (token == "{") - (token == "}");
    if (token == "}" && depth == 0)
      return empty + "}";
  }
  return empty;
}

Result<Json> model::parseConfig(StringRef text) {
  std::string json;
  while (!text.empty()) {
    StringRef token = takeToken(text);
    if (llvm::is_contained(nonFinite, token))
      json += '"' + token.str() + '"';
    else
      json += token;
    if (token == "\"quantization_config\"" && text.starts_with(":") &&
        text.drop_front().ltrim().starts_with("{"))
      json += takeObject(text);
  }
  return parseJson(json);
}
