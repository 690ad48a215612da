#include "lanewise/support/Json.h"

#include "support/Files.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/ADT/SetVector.h"

#include <set>

using namespace lanewise;

namespace {
/// Builds a document within the limits. The library's own builder lets
/// duplicate keys through, and takes quadratic time to keep keys in order.
class DocumentBuilder : public Json::json_sax_t {
public:
  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string &) override {
    return add(value);
  }
  bool string(std::string &value) override { return add(std::move(value)); }
  bool binary(Json::binary_t &value) override { return add(std::move(value)); }
  bool start_array(size_t) override { return enter(); }
  bool start_object(size_t) override { return enter(); }
  bool end_array() override { return leave(std::move(open.back().values)); }

  bool end_object() override {
    Level &level = open.back();
    Json::object_t members;
    members.reserve(level.keys.size());
    for (auto [name, value] : llvm::zip_equal(level.keys, level.values))
      members.emplace_back(name, std::move(value));
    return leave(std::move(members));
  }

  bool key(std::string &name) override {
    if (!open.back().keys.insert(name))
      return fail("duplicate key " + quote(name));
    return open.back().keys.size() <= maxJsonKeys ||
           fail(formatText("an object has more keys than the limit of {0}",
                           maxJsonKeys));
  }

  bool parse_error(size_t, const std::string &,
                   const Json::exception &error) override {
    // The text starts with the exception's name in brackets, and may end with
    // a token of any length.
    llvm::StringRef cause = llvm::StringRef(error.what()).split("] ").second;
    return fail("invalid JSON: " + cause.take_front(300).str());
  }

  Result<Json> finish() {
    LW_TRY(status);
    return std::move(open.front().values.front());
  }

private:
  /// An array or object that has not ended. The first holds the document.
  struct Level {
    llvm::SetVector<std::string, std::vector<std::string>,
                    std::set<std::string>>
        keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open.back().values.push_back(std::move(value));
    return ++valueCount <= maxJsonValues ||
           fail(formatText("there are more values than the limit of {0}",
                           maxJsonValues));
  }
  bool enter() {
    if (open.size() > maxJsonDepth)
      return fail(
          formatText("nesting is deeper than the limit of {0}", maxJsonDepth));
    open.emplace_back();
    return true;
  }
  bool leave(Json container) {
    open.pop_back();
    return add(std::move(container));
  }
  bool fail(std::string message) {
    status = invalidArgument(std::move(message));
    return false;
  }

  std::vector<Level> open = {{}};
  size_t valueCount = 0;
  Status status;
};
} // namespace

Result<Json> lanewise::parseJson(llvm::StringRef text) {
  StandardFloats standardFloats;
  // The parser would take it for the end, and ignore the rest.
  if (size_t zero = text.find('\0'); zero != llvm::StringRef::npos)
    return invalidArgument(formatText(
        "invalid JSON: byte {0} is zero; the text must be UTF-8", zero + 1));
  DocumentBuilder builder;
  Json::sax_parse(text.begin(), text.end(), &builder);
  return builder.finish();
}

Result<Json> lanewise::readJsonFile(llvm::StringRef path) {
  LW_ASSIGN(std::string text, readTextFile(path));
  Result<Json> document = parseJson(text);
  LW_TRY(document.status().in(path));
  return document;
}

std::optional<int64_t> lanewise::asInteger(const Json &value) {
  return value.is_number() ? parseInteger(value.dump()) : std::nullopt;
}

std::string lanewise::printJson(const Json &value) {
  StandardFloats standardFloats;
  return value.dump(2, ' ', /*ensure_ascii=*/false,
                    Json::error_handler_t::replace) +
         "\n";
}
