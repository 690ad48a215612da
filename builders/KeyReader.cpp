#include "lanewise/builders/KeyReader.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace lanewise;
using llvm::StringRef;

template <typename T, typename Parse, typename Print>
std::optional<T> KeyReader::read(std::string_view key, std::string accepts,
                                 const std::optional<T> &fallback, Parse parse,
                                 Print print) {
  known.push_back(
      {std::string(key), std::move(accepts), fallback ? print(*fallback) : ""});
  auto entry = given.find(key);
  if (entry == given.end())
    return fallback;
  std::optional<T> value = parse(StringRef(entry->second));
  if (!value) {
    reject(formatText("invalid value {0} for {1}; valid choices: {2}",
                      quote(entry->second), key, known.back().accepts));
    return fallback;
  }
  entry->second = print(*value);
  return value;
}

static std::optional<double> parseFinite(StringRef text) {
  std::optional<double> value = parseNumber(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

static auto integerParser(int64_t min, int64_t max) {
  return [=](StringRef text) {
    std::optional<int64_t> value = parseInteger(text);
    return value && *value >= min && *value <= max ? value : std::nullopt;
  };
}

static std::string printInteger(int64_t value) { return std::to_string(value); }

template <typename T, typename Parse>
static auto listParser(Parse parse) {
  return [=](StringRef text) -> std::optional<std::vector<T>> {
    std::vector<T> values;
    for (StringRef item : llvm::split(text.trim().ltrim('[').rtrim(']'), ',')) {
      std::optional<T> value = parse(item);
      if (!value)
        return std::nullopt;
      values.push_back(*value);
    }
    return values;
  };
}

template <typename Print>
static auto listPrinter(Print print) {
  return [=](const auto &values) {
    return llvm::join(llvm::map_range(values, print), ",");
  };
}

bool KeyReader::flag(std::string_view key, bool fallback) {
  auto parse = [](StringRef text) {
    return llvm::StringSwitch<std::optional<bool>>(text.trim())
        .CasesLower({"true", "1"}, true)
        .CasesLower({"false", "0"}, false)
        .Default(std::nullopt);
  };
  auto print = [](bool value) { return std::string(value ? "true" : "false"); };
  return *read<bool>(key, "true, false", fallback, parse, print);
}

int64_t KeyReader::integer(std::string_view key, int64_t fallback, int64_t min,
                           int64_t max) {
  return *read<int64_t>(key,
                        formatText("a whole number from {0} to {1}", min, max),
                        fallback, integerParser(min, max), printInteger);
}

int64_t KeyReader::integerChoice(std::string_view key, int64_t fallback,
                                 std::initializer_list<int64_t> allowed) {
  auto parse = [&](StringRef text) {
    std::optional<int64_t> value = parseInteger(text);
    return value && llvm::is_contained(allowed, *value) ? value : std::nullopt;
  };
  return *read<int64_t>(
      key, llvm::join(llvm::map_range(allowed, printInteger), ", "), fallback,
      parse, printInteger);
}

double KeyReader::number(std::string_view key, double fallback, double min,
                         double max) {
  auto parse = [&](StringRef text) {
    std::optional<double> value = parseNumber(text);
    return value && *value >= min && *value <= max ? value : std::nullopt;
  };
  return *read<double>(key,
                       formatText("a number from {0} to {1}", formatNumber(min),
                                  formatNumber(max)),
                       fallback, parse, formatNumber);
}

double KeyReader::number(std::string_view key, double fallback) {
  return *read<double>(key, "a finite number", fallback, parseFinite,
                       formatNumber);
}

std::optional<double> KeyReader::optionalNumber(std::string_view key) {
  return read<double>(key, "a finite number", {}, parseFinite, formatNumber);
}

std::vector<double> KeyReader::numbers(std::string_view key) {
  return read<std::vector<double>>(key, "finite numbers, joined by commas", {},
                                   listParser<double>(parseFinite),
                                   listPrinter(formatNumber))
      .value_or(std::vector<double>());
}

std::vector<int64_t> KeyReader::integers(std::string_view key, int64_t min,
                                         int64_t max) {
  return read<std::vector<int64_t>>(
             key,
             formatText("whole numbers from {0} to {1}, joined by commas", min,
                        max),
             {}, listParser<int64_t>(integerParser(min, max)),
             listPrinter(printInteger))
      .value_or(std::vector<int64_t>());
}

std::vector<std::string> KeyReader::names(std::string_view key) {
  using Names = std::vector<std::string>;
  auto parse = [](StringRef text) {
    llvm::SmallVector<StringRef> items;
    llvm::SplitString(text, items, "[], \t");
    return std::optional(Names(items.begin(), items.end()));
  };
  auto print = [](const Names &names) { return llvm::join(names, ","); };
  return read<Names>(key, "names, joined by commas", {}, parse, print)
      .value_or(Names());
}

std::string KeyReader::text(std::string_view key, std::string_view fallback) {
  auto verbatim = [](StringRef text) { return text.str(); };
  return *read<std::string>(key, "text", std::string(fallback), verbatim,
                            verbatim);
}

std::optional<ElementType>
KeyReader::readType(std::string_view key, std::optional<ElementType> fallback,
                    std::initializer_list<ElementType> allowed) {
  auto parse = [&](StringRef text) {
    std::optional<ElementType> type = parseElementType(text);
    return type && llvm::is_contained(allowed, *type) ? type : std::nullopt;
  };
  auto print = [](ElementType type) { return std::string(nameOf(type)); };
  return read(key, llvm::join(llvm::map_range(allowed, print), ", "), fallback,
              parse, print);
}

ElementType KeyReader::type(std::string_view key, ElementType fallback,
                            std::initializer_list<ElementType> allowed) {
  return *readType(key, fallback, allowed);
}

std::optional<ElementType>
KeyReader::optionalType(std::string_view key,
                        std::initializer_list<ElementType> allowed) {
  return readType(key, std::nullopt, allowed);
}

size_t KeyReader::choiceIndex(std::string_view key, size_t fallback,
                              const std::vector<std::string> &names) {
  auto parse = [&](StringRef text) -> std::optional<size_t> {
    for (auto [index, name] : llvm::enumerate(names))
      if (text.trim().equals_insensitive(name))
        return index;
    return std::nullopt;
  };
  return *read<size_t>(key, llvm::join(names, ", "), fallback, parse,
                       [&](size_t index) { return names[index]; });
}

void KeyReader::reject(std::string message) {
  if (error.ok())
    error = invalidArgument(std::move(message));
}

Status KeyReader::finish() const {
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const KeyInfo &key : known)
    names.push_back(key.name);
  for (const auto &[key, value] : given)
    if (!llvm::is_contained(names, key))
      return unknownChoice("key", key, names);
  return error;
}
