#include "lanewise/runtime/Launch.h"

#include "runtime/Abi.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

using namespace lanewise;

static std::optional<uint64_t> parseBits(const Scalar &scalar,
                                         std::string_view text) {
  if (scalar.type == ElementType::I64)
    return parseUnsigned(text);
  std::optional<double> value;
  if (scalar.type == ElementType::F32)
    value = parseNumber(text);
  else if (auto whole = parseInteger(text);
           whole && std::in_range<int32_t>(*whole))
    value = *whole;
  if (!value || !std::isfinite(static_cast<float>(*value)) ||
      *value < scalar.min || *value > scalar.max)
    return std::nullopt;
  return scalar.type == ElementType::F32
             ? std::bit_cast<uint32_t>(static_cast<float>(*value))
             : std::bit_cast<uint32_t>(static_cast<int32_t>(*value));
}

static std::string describeValues(const Scalar &scalar) {
  if (scalar.type == ElementType::I64)
    return "a whole number from 0 to 2^64 - 1";
  std::string text = scalar.type == ElementType::F32 ? "a finite f32 number"
                                                     : "a 32-bit whole number";
  if (std::isfinite(scalar.min))
    text += " from " + formatNumber(scalar.min);
  if (std::isfinite(scalar.max))
    text += " up to " + formatNumber(scalar.max);
  return text;
}

Result<ScalarValues> lanewise::bindScalars(const Signature &signature,
                                           const Settings &settings) {
  StandardFloats standardFloats;
  std::vector<std::string> names = signature.ignoredScalars;
  for (const Scalar &scalar : signature.scalars)
    names.push_back(scalar.name);
  for (const auto &[name, text] : settings)
    if (std::ranges::count(names, name) == 0)
      return unknownChoice("run-time value", name, names);

  ScalarValues values;
  for (const Scalar &scalar : signature.scalars) {
    auto setting = settings.find(scalar.name);
    if (setting == settings.end() && !scalar.defaultValue)
      return invalidArgument(formatText(
          "run-time value '{0}' has no default; give it with --set {0}=VALUE",
          scalar.name));
    std::string text = setting != settings.end()
                           ? setting->second
                           : formatNumber(*scalar.defaultValue);
    std::optional<uint64_t> bits = parseBits(scalar, text);
    if (!bits)
      return invalidArgument(
          formatText("invalid value {0} for {1}; valid choices: {2}",
                     quote(text), scalar.name, describeValues(scalar)));
    if (uint64_t step = simt::multipleOf(scalar); *bits % step != 0)
      return invalidArgument(formatText(
          "invalid value {0} for {1}; valid choices: a multiple of {2}",
          quote(text), scalar.name, step));
    values[scalar.name] = *bits;
  }
  return values;
}
