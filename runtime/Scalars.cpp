#include "runtime/Scalars.h"

#include "runtime/Abi.h"
#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace lanewise;

/// Gives nothing for a value that the scalar cannot take.
static std::optional<uint64_t> encode(const Scalar &scalar, Number number) {
  auto value = std::visit([](auto each) -> double { return each; }, number);
  bool isWhole = value == std::trunc(value);
  if (scalar.type == ElementType::I64) {
    if (!isWhole || value < 0 ||
        (value >= 0x1p64 && std::holds_alternative<double>(number)))
      return std::nullopt;
    return std::visit([](auto each) -> uint64_t { return each; }, number);
  }
  if (!std::isfinite(static_cast<float>(value)) || value < scalar.min ||
      value > scalar.max)
    return std::nullopt;
  if (scalar.type == ElementType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (!isWhole || value < INT32_MIN || value > INT32_MAX ||
      static_cast<int32_t>(value) % simt::multipleOf(scalar) != 0)
    return std::nullopt;
  return std::bit_cast<uint32_t>(static_cast<int32_t>(value));
}

static Status refuseValue(const Scalar &scalar, std::string_view text) {
  std::string choices = scalar.type == ElementType::F32
                            ? "a finite f32 number"
                            : "a 32-bit whole number";
  if (std::isfinite(scalar.min))
    choices += " from " + formatNumber(scalar.min);
  if (std::isfinite(scalar.max))
    choices += " up to " + formatNumber(scalar.max);
  if (uint64_t step = simt::multipleOf(scalar); step > 1)
    choices += formatText(", and a multiple of {0}", step);
  if (scalar.type == ElementType::I64)
    choices = "a whole number from 0 to 2^64 - 1";
  return invalidArgument(
      formatText("invalid value {0} for {1}; valid choices: {2}", quote(text),
                 scalar.name, choices));
}

Result<uint64_t> lanewise::bitsOf(const Scalar &scalar,
                                  std::optional<Number> value) {
  if (!value && !scalar.defaultValue)
    return invalidArgument(
        formatText("run-time value '{0}' has no default", scalar.name));
  Number number = value ? *value : Number(*scalar.defaultValue);
  if (std::optional<uint64_t> bits = encode(scalar, number))
    return *bits;
  const double *real = std::get_if<double>(&number);
  return refuseValue(
      scalar, real ? formatNumber(*real)
                   : std::visit([](auto each) { return std::to_string(each); },
                                number));
}

Result<uint64_t> lanewise::addressOf(const Scalar &scalar,
                                     const TensorRef &tensor) {
  if (tensor.type != scalar.type || elementCount(tensor.shape) != 1)
    return invalidArgument(formatText(
        "scalar '{0}' must be one {1}, but is {2} {3}", scalar.name,
        nameOf(scalar.type), nameOf(tensor.type), formatShape(tensor.shape)));
  return reinterpret_cast<uintptr_t>(tensor.data);
}

Status lanewise::checkScalarName(const Signature &signature,
                                 std::string_view name) {
  if (signature.findScalar(name) ||
      std::ranges::count(signature.ignoredScalars, name) > 0)
    return {};
  std::vector<std::string> names = signature.ignoredScalars;
  for (const Scalar &scalar : signature.scalars)
    names.push_back(scalar.name);
  return unknownChoice("run-time value", name, names);
}

static std::optional<Number> parse(ElementType type, std::string_view text) {
  if (type == ElementType::F32)
    return parseNumber(text);
  if (type == ElementType::I32)
    return parseInteger(text);
  return parseUnsigned(text);
}

Result<ScalarValues> lanewise::bindScalars(const Signature &signature,
                                           const Settings &settings) {
  for (const auto &[name, text] : settings)
    LW_TRY(checkScalarName(signature, name));
  ScalarValues values;
  for (const Scalar &scalar : signature.scalars) {
    auto setting = settings.find(scalar.name);
    if (setting == settings.end()) {
      if (!scalar.defaultValue)
        return invalidArgument(formatText(
            "run-time value '{0}' has no default; give it with --set {0}=VALUE",
            scalar.name));
      LW_ASSIGN(values[scalar.name], bitsOf(scalar, std::nullopt));
      continue;
    }
    std::optional<Number> number = parse(scalar.type, setting->second);
    std::optional<uint64_t> bits =
        number ? encode(scalar, *number) : std::nullopt;
    if (!bits)
      return refuseValue(scalar, setting->second);
    values[scalar.name] = *bits;
  }
  return values;
}
