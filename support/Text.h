// Messages, and the numbers and names that people type.

#ifndef LANEWISE_SUPPORT_TEXT_H
#define LANEWISE_SUPPORT_TEXT_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FormatVariadic.h"

namespace lanewise {

/// llvm::formatv, as a string.
template <typename... Args>
std::string formatText(const char *pattern, Args &&...args) {
  return llvm::formatv(pattern, std::forward<Args>(args)...).str();
}

/// 'text', with control characters escaped and a long text cut short.
std::string quote(llvm::StringRef text);

/// "a, b, c", with a long list cut short.
std::string listChoices(llvm::ArrayRef<std::string> choices);

/// "unknown `what` 'given'; valid choices: a, b, c".
Status unknownChoice(llvm::StringRef what, llvm::StringRef given,
                     llvm::ArrayRef<std::string> choices);

/// The shortest decimal text that reads back as `value`.
std::string formatNumber(double value);

/// Reads a decimal number, "inf" or "nan", whatever the locale.
std::optional<double> parseNumber(llvm::StringRef text);
/// Reads a whole number exactly: "10000", "1e4", "10000.0" or "0x2710".
std::optional<int64_t> parseInteger(llvm::StringRef text);
std::optional<uint64_t> parseUnsigned(llvm::StringRef text);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_TEXT_H
