#include "builders/model/ConfigReader.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;
using namespace lanewise::model;
using llvm::StringRef;

/// Keeps sums and products of sizes far from overflow.
static constexpr int64_t maxCount = int64_t{1} << 31;

static std::string plainText(const Json &value) {
  if (value.is_string())
    return value.get<std::string>();
  if (std::optional<int64_t> whole = asInteger(value))
    return std::to_string(*whole);
  return value.is_number() ? formatNumber(value.get<double>()) : value.dump();
}

std::string Setting::text() const {
  if (!value.is_array())
    return plainText(value);
  std::vector<std::string> items;
  for (const Json &item : value)
    items.push_back(plainText(item));
  return llvm::join(items, ",");
}

const Json *model::lookUp(const Json &root, StringRef path) {
  const Json *value = &root;
  for (StringRef key : llvm::split(path, '.')) {
    if (size_t index = 0; value->is_array() && !key.getAsInteger(10, index) &&
                          index < value->size()) {
      value = &(*value)[index];
      continue;
    }
    auto member = value->find(key.str());
    if (member == value->end())
      return nullptr;
    value = &*member;
  }
  return value->is_null() ? nullptr : value;
}

Status model::wrongValue(StringRef path, const Json &value,
                         StringRef expected) {
  return invalidArgument(formatText("{0} must be {1}, but is {2}", path,
                                    expected, quote(value.dump())));
}

static Json defaultsOf(const ModelFamily &family) {
  Json defaults = Json::parse("{" + std::string(family.moreDefaults) + "}");
  for (auto [key, value] :
       {std::pair<const char *, double>{"hidden_size", family.hiddenSize},
        {"num_attention_heads", family.heads},
        {"head_dim", family.headDim},
        {"max_position_embeddings", family.context},
        {"rope_theta", family.theta},
        {"partial_rotary_factor", family.rotaryFraction}})
    if (value != 0)
      defaults[key] = value;
  defaults["hidden_act"] = family.activation;
  return defaults;
}

ConfigReader::ConfigReader(const Json &config, std::string prefix,
                           std::string modelType, const ModelFamily *family)
    : config(config), prefix(std::move(prefix)),
      defaultsName("default for " + std::move(modelType)), modelFamily(family) {
  if (family)
    defaults = defaultsOf(*family);
  // A family's scaling is a default as a whole, not key by key.
  if (lookUp(config, "rope_scaling") || lookUp(config, "rope_parameters"))
    defaults.erase("rope_parameters");
  // An explicit null asks for the derived size, or for no cap.
  for (const char *key : {"head_dim", "rotary_dim", "attn_logit_softcapping",
                          "final_logit_softcapping", "logits_soft_cap"})
    if (config.contains(key))
      defaults.erase(key);
}

/// What `value` should have been, or nothing if it is of `type`.
static std::optional<std::string> mismatch(const Json &value, ValueType type) {
  auto unless = [](bool fits, std::string expected) {
    return fits ? std::nullopt : std::optional(std::move(expected));
  };
  switch (type) {
  case ValueType::Count: {
    int64_t count = asInteger(value).value_or(-1);
    return unless(count >= 0 && count <= maxCount,
                  formatText("a whole number from 0 to {0}", maxCount));
  }
  case ValueType::Number:
    return unless(value.is_number(), "a number");
  case ValueType::Numbers:
    return unless(value.is_array() && !value.empty() &&
                      llvm::all_of(value, std::mem_fn(&Json::is_number)),
                  "a list of numbers");
  case ValueType::Flag:
    return unless(value.is_boolean(), "true or false");
  case ValueType::Text:
    return unless(value.is_string(), "a string");
  }
  return std::nullopt;
}

std::optional<Setting> ConfigReader::find(llvm::ArrayRef<std::string> spellings,
                                          ValueType type) {
  std::optional<Setting> found;
  StringRef foundAt;
  for (const std::string &path : spellings) {
    const Json *value = lookUp(config, path);
    if (!value)
      continue;
    read.insert(value);
    if (std::optional<std::string> expected = mismatch(*value, type)) {
      rejectValue(path, *value, *expected);
    } else if (!found) {
      found = {*value, "file: " + prefix + path, true};
      foundAt = path;
    } else if (*value != found->value) {
      warn(formatText("{0}{1} is {2}, but {0}{3} is {4}; the first was used",
                      prefix, foundAt, quote(found->text()), path,
                      quote(Setting{*value}.text())));
    }
  }
  if (found)
    return found;
  for (const std::string &path : spellings)
    if (const Json *value = lookUp(defaults, path))
      return Setting{*value, defaultsName};
  return std::nullopt;
}

const Json *ConfigReader::peek(StringRef path) {
  const Json *value = lookUp(config, path);
  if (!value)
    return lookUp(defaults, path);
  read.insert(value);
  return value;
}

std::vector<ConfigReader::Member>
ConfigReader::unreadMembers(StringRef path) const {
  std::vector<Member> members;
  const Json *object = path.empty() ? &config : lookUp(config, path);
  if (!object || !object->is_object())
    return members;
  std::string lead = prefix + path.str() + (path.empty() ? "" : ".");
  for (auto member = object->begin(); member != object->end(); ++member)
    if (!member->is_null() && !read.contains(&*member))
      members.push_back({member.key(), lead + member.key(), &*member});
  return members;
}

void ConfigReader::reject(std::string message) {
  if (error.ok())
    error = invalidArgument(std::move(message));
}

void ConfigReader::rejectValue(StringRef path, const Json &value,
                               StringRef expected) {
  reject(wrongValue(prefix + path.str(), value, expected).message());
}

Status ConfigReader::finish(Model &model) {
  model.warnings = warnings.takeVector();
  model.notes = notes.takeVector();
  return error;
}
