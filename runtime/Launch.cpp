#include "lanewise/runtime/Launch.h"

#include "runtime/Abi.h"
#include "runtime/Arrange.h"
#include "runtime/Overlap.h"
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

Result<std::vector<uint64_t>>
lanewise::listScalars(const Signature &signature, const TensorRefs &tensors,
                      const ScalarValues &scalars) {
  std::vector<uint64_t> listed;
  for (const Scalar &scalar : signature.scalars) {
    auto tensor = tensors.find(scalar.name);
    auto value = scalars.find(scalar.name);
    if (scalar.isOnDevice && tensor != tensors.end()) {
      const TensorRef &held = tensor->second;
      if (held.type != scalar.type || elementCount(held.shape) != 1)
        return invalidArgument(formatText(
            "scalar '{0}' must be one {1}, but is {2} {3}", scalar.name,
            nameOf(scalar.type), nameOf(held.type), formatShape(held.shape)));
      listed.push_back(reinterpret_cast<uintptr_t>(held.data));
    } else if (value == scalars.end()) {
      return invalidArgument("no value for " + quote(scalar.name));
    } else {
      listed.push_back(scalar.isOnDevice
                           ? reinterpret_cast<uintptr_t>(&value->second)
                           : value->second);
    }
  }
  return listed;
}

Result<Launch> lanewise::bindLaunch(const Signature &signature,
                                    const TensorRefs &tensors,
                                    const ScalarValues &scalars) {
  Layout layout = layoutOf(signature);
  LW_ASSIGN(Operands operands, findOperands(layout, tensors));
  LW_ASSIGN(Binding binding, bindOperands(layout, operands, Fitting::Exact));
  Arrangement arrangement = arrange(layout, binding, /*mayMoveColumns=*/false);
  const std::vector<Variant::Change> &changes = arrangement.variant.views;
  for (size_t index = 0; index < operands.size(); ++index) {
    const IndexMap &map = layout.tensors[index];
    if (operands[index] && !tensors.contains(map.name))
      return invalidArgument(formatText("tensor '{0}' is missing", map.name));
    if (std::ranges::count(arrangement.needCopies, index) > 0 ||
        (!changes.empty() && changes[map.view] != Variant::Change()))
      return invalidArgument(
          "the kernel's views cannot follow the strides of " + quote(map.name));
  }
  LW_TRY(checkOverlap(layout, operands));
  LW_ASSIGN(std::vector<uint64_t> listed,
            listScalars(signature, tensors, scalars));
  return LaunchWriter(layout, layout)
      .write(binding, arrangement, operands, listed);
}

Result<Launch> lanewise::bindTensors(const Signature &signature,
                                     TensorMap &tensors,
                                     const ScalarValues &scalars) {
  Layout layout = layoutOf(signature);
  auto refer = [](Tensor &tensor) {
    return TensorRef{tensor.type(), tensor.shape(), {}, tensor.bytes().data()};
  };
  TensorRefs refs;
  for (auto &[name, tensor] : tensors)
    if (!signature.findScalar(name))
      refs[name] = refer(tensor);
  for (const IndexMap &map : layout.tensors)
    if (!map.isGiven())
      refs.erase(map.name);
  LW_ASSIGN(Operands operands, findOperands(layout, refs));
  LW_TRY(bindOperands(layout, operands, Fitting::Exact).status());
  for (size_t index = 0; index < operands.size(); ++index)
    if (const IndexMap &map = layout.tensors[index];
        !map.isGiven() && operands[index])
      refs[map.name] =
          refer(tensors[map.name] = Tensor(map.type, operands[index]->shape));
  return bindLaunch(signature, refs, scalars);
}
