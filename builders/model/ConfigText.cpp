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

static std::string toJson(StringRef token) {
  return llvm::is_contained(nonFinite, token) ? '"' + token.str() + '"'
                                              : token.str();
}

/// Takes a member's colon and object off `text`. Gives the object with only the
/// wanted members, and as many lines, so that errors still name the right one.
static std::string takeQuantization(StringRef &text) {
  constexpr StringRef wanted[] = {"\"quant_method\"", "\"weight_block_size\"",
                                  "\"activation_scheme\"", "\"scale_fmt\"",
                                  "\"config_groups\""};
  std::string kept = ":{\"\":0";
  bool isKept = false, isKey = true;
  for (int depth = 0; !text.empty();) {
    StringRef token = takeToken(text);
    depth += (token == "{" || token == "[") - (token == "}" || token == "]");
    if (token == "}" && depth == 0)
      return kept + "}";
    if (depth == 1 && token == ",") {
      isKept = false;
      isKey = true;
    } else if (isKey && token.starts_with("\"")) {
      isKept = llvm::is_contained(wanted, token);
      isKey = false;
      kept += isKept ? "," : "";
    }
    if (isKept || token == "\n")
      kept += toJson(token);
  }
  return kept;
}

Result<Json> model::parseConfig(StringRef text) {
  std::string json;
  while (!text.empty()) {
    StringRef token = takeToken(text);
    json += toJson(token);
    if (token == "\"quantization_config\"" && text.starts_with(":") &&
        text.drop_front().ltrim().starts_with("{"))
      json += takeQuantization(text);
  }
  return parseJson(json);
}
