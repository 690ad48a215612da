// Launches of one compiled kernel, on tensors that are given by name.

#include "lanewise/runtime/Launch.h"

#include "runtime/Arrange.h"
#include "runtime/Overlap.h"
#include "runtime/Scalars.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"

#include <algorithm>

using namespace lanewise;

Result<Operands> lanewise::findOperands(const Layout &layout,
                                        const TensorRefs &tensors) {
  Operands operands;
  for (const IndexMap &map : layout.tensors) {
    auto found = tensors.find(map.name);
    operands.push_back(found == tensors.end() ? std::nullopt
                                              : std::optional(found->second));
  }
  // Tables come last: one may be missing only because its positions are.
  for (bool isTable : {false, true}) {
    for (const IndexMap &map : layout.tensors) {
      if (!map.isGiven() || tensors.contains(map.name) ||
          (map.lookup && !map.isWritten()) != isTable ||
          isLeftOut(map, layout, operands))
        continue;
      std::vector<std::string> given;
      for (const auto &named : tensors)
        given.push_back(quote(named.first));
      return invalidArgument(
          formatText("tensor '{0}' is missing; the input has {1}", map.name,
                     given.empty() ? "no tensors" : listChoices(given)));
    }
  }
  return operands;
}

Status lanewise::requireOutputs(const Layout &layout, const Operands &operands,
                                const TensorRefs &tensors) {
  for (size_t index = 0; index < operands.size(); ++index)
    if (const std::string &name = layout.tensors[index].name;
        operands[index] && !tensors.contains(name))
      return invalidArgument(formatText("tensor '{0}' is missing", name));
  return {};
}

/// The bits or the address of each scalar.
static Result<std::vector<uint64_t>> listScalars(const Signature &signature,
                                                 const TensorRefs &tensors,
                                                 const ScalarValues &scalars) {
  std::vector<uint64_t> listed;
  for (const Scalar &scalar : signature.scalars) {
    auto tensor = tensors.find(scalar.name);
    auto value = scalars.find(scalar.name);
    if (scalar.isOnDevice && tensor != tensors.end()) {
      LW_ASSIGN(listed.emplace_back(), addressOf(scalar, tensor->second));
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
  LW_TRY(requireOutputs(layout, operands, tensors));
  Arrangement arrangement = arrange(layout, binding, /*mayMoveColumns=*/false);
  const std::vector<Variant::Change> &changes = arrangement.variant.views;
  for (size_t index = 0; index < operands.size(); ++index) {
    const IndexMap &map = layout.tensors[index];

    if (std::ranges::count(arrangement.needCopies, index) > 0 ||
        (!changes.empty() && changes[map.view] != Variant::Change()))
      return invalidArgument(
          "the kernel's views cannot follow the strides of " + quote(map.name));
  }

  LW_ASSIGN(std::vector<uint64_t> listed,
            listScalars(signature, tensors, scalars));
  LW_TRY(checkOverlap(layout, operands, listed));
  return LaunchWriter(layout, layout)
      .write(binding, arrangement, operands, listed);
}

Result<Launch>
lanewise::bindTensors(const Signature &signature, TensorMap &tensors,
                      const ScalarValues &scalars,
                      std::span<const std::string_view> typeKeys) {
  Layout layout = layoutOf(signature);
  auto refer = [](Tensor &tensor) {
    return TensorRef{tensor.type(), tensor.shape(), {}, tensor.bytes().data()};
  };
  TensorRefs refs;
  for (auto &[name, tensor] : tensors)
    if (!signature.findScalar(name))
      refs[name] = refer(tensor);
  // An output may be the only tensor that has a size. Otherwise it is ignored.
  LW_ASSIGN(Operands operands, findOperands(layout, refs));
  if (!bindOperands(layout, operands, Fitting::Exact, typeKeys).ok()) {
    for (const IndexMap &map : layout.tensors)
      if (!map.isGiven())
        refs.erase(map.name);
    LW_ASSIGN(operands, findOperands(layout, refs));
    LW_TRY(bindOperands(layout, operands, Fitting::Exact, typeKeys).status());
  }
  for (size_t index = 0; index < operands.size(); ++index)
    if (const IndexMap &map = layout.tensors[index];
        !map.isGiven() && operands[index])
      refs[map.name] =
          refer(tensors[map.name] = Tensor(map.type, operands[index]->shape));
  return bindLaunch(signature, refs, scalars);
}
