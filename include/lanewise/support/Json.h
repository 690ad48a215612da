// JSON, read strictly and printed the same way every time.

#ifndef LANEWISE_SUPPORT_JSON_H
#define LANEWISE_SUPPORT_JSON_H

#include "lanewise/support/Status.h"
#include "llvm/ADT/StringRef.h"

#include <nlohmann/json.hpp>

namespace lanewise {

/// Keeps keys in the order written. Its accessors throw on a wrong type, so
/// test the type first.
using Json = nlohmann::ordered_json;

inline constexpr size_t maxJsonDepth = 100;
/// In one object.
inline constexpr size_t maxJsonKeys = 20'000;
inline constexpr size_t maxJsonValues = 500'000;

/// Refuses duplicate keys, and a document past the limits above.
Result<Json> parseJson(llvm::StringRef text);
/// Errors are led by the path.
Result<Json> readJsonFile(llvm::StringRef path);

/// The value if it is a whole number, however written: 10000, 1e4, 10000.0.
std::optional<int64_t> asInteger(const Json &value);

/// Indented, with a final newline.
std::string printJson(const Json &value);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_JSON_H
