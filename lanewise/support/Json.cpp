#include "lanewise/support/Json.h"

#include "lanewise/support/Files.h"
#include "lanewise/support/Text.h"
#include "llvm/ADT/StringSet.h"

using namespace lanewise;

namespace {
/// Finds what the parser itself would let through, before memory is spent.
class Validator : public Json::json_sax_t {
public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string &) override { return true; }
  bool string(std::string &) override { return true; }
  bool binary(Json::binary_t &) override { return true; }
  bool start_object(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool start_array(size_t) override { return enter(); }
  bool end_array() override { return leave(); }

  bool key(std::string &name) override {
    if (!openKeys.back().insert(name).second)
      return fail("duplicate key " + quote(name));
    return openKeys.back().size() <= maxJsonKeys ||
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

  Status status;

private:
  bool enter() {
    openKeys.emplace_back();
    return openKeys.size() <= maxJsonDepth ||
           fail(formatText("nesting is deeper than the limit of {0}",
                           maxJsonDepth));
  }
  bool leave() {
    openKeys.pop_back();
    return true;
  }
  bool fail(std::string message) {
    status = invalidArgument(std::move(message));
    return false;
  }

  std::vector<llvm::StringSet<>> openKeys;
};
} // namespace

Result<Json> lanewise::parseJson(llvm::StringRef text) {
  Validator validator;
  if (!Json::sax_parse(text.begin(), text.end(), &validator))
    return validator.status;
  return Json::parse(text.begin(), text.end());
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
  return value.dump(2, ' ', /*ensure_ascii=*/false,
                    Json::error_handler_t::replace) +
         "\n";
}
