#include "support/Text.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

#include <charconv>

using namespace lanewise;
using llvm::APFloat;
using llvm::StringRef;

std::string lanewise::quote(StringRef text) {
  constexpr size_t longest = 120;
  std::string quoted = "'";
  llvm::raw_string_ostream stream(quoted);
  for (unsigned char character : text.take_front(longest)) {
    if (character < ' ' || character == 0x7f)
      stream << "\\x" << llvm::utohexstr(character, /*LowerCase=*/true, 2);
    else
      stream << character;
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

std::string lanewise::listChoices(llvm::ArrayRef<std::string> choices) {
  constexpr size_t most = 100;
  if (choices.empty())
    return "none";
  return llvm::join(choices.take_front(most), ", ") +
         (choices.size() > most ? ", ..." : "");
}

Status lanewise::unknownChoice(StringRef what, StringRef given,
                               llvm::ArrayRef<std::string> choices) {
  return invalidArgument(formatText("unknown {0} {1}; valid choices: {2}", what,
                                    quote(given), listChoices(choices)));
}

std::string lanewise::formatNumber(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

static StringRef withoutPadding(StringRef text) {
  text = text.trim();
  if (!text.starts_with("+-"))
    text.consume_front("+");
  return text;
}

std::optional<double> lanewise::parseNumber(StringRef text) {
  text = withoutPadding(text);
  double value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

template <typename Integer>
static std::optional<Integer> parseWhole(StringRef text) {
  text = withoutPadding(text);
  Integer value = 0;
  if (text.consume_front_insensitive("0x"))
    return text.getAsInteger(16, value) ? std::nullopt : std::optional(value);
  if (!parseNumber(text))
    return std::nullopt;
  // Quadruple precision holds every 64-bit integer.
  APFloat number(APFloat::IEEEquad());
  if (llvm::expectedToOptional(number.convertFromString(
          text, APFloat::rmTowardZero)) != APFloat::opOK)
    return std::nullopt;
  llvm::APSInt whole(64, std::is_unsigned_v<Integer>);
  bool exact = false;
  if (number.convertToInteger(whole, APFloat::rmTowardZero, &exact) !=
      APFloat::opOK)
    return std::nullopt;
  return static_cast<Integer>(whole.getZExtValue());
}

std::optional<int64_t> lanewise::parseInteger(StringRef text) {
  return parseWhole<int64_t>(text);
}

std::optional<uint64_t> lanewise::parseUnsigned(StringRef text) {
  return parseWhole<uint64_t>(text);
}
