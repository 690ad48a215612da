#include "builders/SpecJson.h"
#include "lanewise/support/Version.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace lanewise;

static std::optional<std::string> scalarText(const Json &value) {
  if (value.is_string())
    return value.get<std::string>();
  if (value.is_number() || value.is_boolean())
    return value.dump();
  return std::nullopt;
}

/// A list keeps its brackets, so that a key for one value refuses it.
static std::optional<std::string> valueText(const Json &value) {
  if (!value.is_array())
    return scalarText(value);
  std::vector<std::string> items;
  for (const Json &item : value) {
    std::optional<std::string> text = scalarText(item);
    if (!text)
      return std::nullopt;
    items.push_back(*text);
  }
  return "[" + llvm::join(items, ",") + "]";
}

Status lanewise::checkVersionKey(std::string_view what, const Json &object) {
  auto entry = object.find("version");
  if (entry == object.end())
    return {};
  std::optional<int64_t> version = asInteger(*entry);
  if (!version)
    return invalidArgument(
        formatText("the version of a {0} is a whole number, not {1}", what,
                   quote(entry->dump())));
  return checkFormatVersion(what, *version);
}

Result<Spec> lanewise::specFromJson(const Json &object) {
  if (!object.is_object())
    return invalidArgument(
        formatText("a spec is a JSON object, but this is of type {0}",
                   object.type_name()));
  LW_TRY(checkVersionKey("spec", object));
  auto kernel = object.find("kernel");
  if (kernel == object.end() || !kernel->is_string())
    return invalidArgument(
        "a spec needs \"kernel\", a string that names a library kernel");

  Spec spec{kernel->get<std::string>()};
  for (const auto &[key, value] : object.items()) {
    if (key == "kernel" || key == "version" || key == "snapshot")
      continue;
    std::optional<std::string> text = valueText(value);
    if (!text)
      return invalidArgument(
          formatText("invalid value {0} for {1}; a value is a string, a "
                     "number, a boolean or a list of those",
                     quote(value.dump()), quote(key)));
    spec.keys[key] = *text;
  }
  return spec;
}

Json lanewise::toJson(const Spec &spec) {
  Json object = {{"version", formatVersion}, {"kernel", spec.kernel}};
  for (const auto &[key, text] : spec.keys) {
    Result<Json> typed = parseJson(text);
    bool isPlain = typed.ok() && (typed->is_number() || typed->is_boolean()) &&
                   typed->dump() == text;
    object[key] = isPlain ? *typed : Json(text);
  }
  return object;
}

Result<Spec> lanewise::parseSpec(std::string_view json) {
  LW_ASSIGN(Json object, parseJson(json));
  return specFromJson(object);
}

std::string lanewise::printSpec(const Spec &spec) {
  return printJson(toJson(spec));
}
