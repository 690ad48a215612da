#include "targets/launcher/Parameters.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace lanewise;
using namespace lanewise::launcher;
using simt::Argument;

/// C has no portable name for the other types.
static const char *pointeeName(ElementType type) {
  switch (type) {
  case ElementType::F32:
    return "float";
  case ElementType::I32:
    return "int32_t";
  case ElementType::I64:
    return "int64_t";
  default:
    return "void";
  }
}

static Parameter describeData(const Argument &data, const IndexMap &tensor) {
  auto sizes = llvm::map_range(tensor.dimensions, [](const Dimension &each) {
    return each.size.print();
  });
  Parameter parameter = {
      formatText("{0}{1} *{2}", data.role == Role::Input ? "const " : "",
                 pointeeName(data.type), data.name),
      formatText("{0} {1} [{2}]", nameOf(data.role), nameOf(data.type),
                 tensor.dimensions.empty() ? "1" : llvm::join(sizes, ", "))};
  if (data.multipleOf > byteSize(data.type))
    parameter.note += formatText(", on {0} bytes", data.multipleOf);
  return parameter;
}

static Parameter describeScalar(const Argument &argument,
                                const Scalar &scalar) {
  std::string type =
      scalar.type == ElementType::I64 ? "uint64_t" : pointeeName(scalar.type);
  if (scalar.isOnDevice)
    return {formatText("const {0} *{1}", type, argument.name),
            "in device memory"};
  Parameter parameter = {type + " " + argument.name};
  if (std::isfinite(scalar.min) && std::isfinite(scalar.max))
    parameter.note = formatText("from {0} to {1}", formatNumber(scalar.min),
                                formatNumber(scalar.max));
  return parameter;
}

std::vector<Parameter>
launcher::describeParameters(const Signature &signature,
                             const simt::KernelAbi &abi) {
  std::vector<Parameter> parameters;
  for (const Argument &argument : abi.arguments) {
    if (argument.kind == Argument::Derived || argument.kind == Argument::Stage)
      continue;
    if (argument.kind == Argument::Workspace) {
      parameters.push_back(
          {"void *" + argument.name,
           formatText("in device memory, on {0} bytes", argument.multipleOf)});
      continue;
    }
    if (argument.kind == Argument::Data) {
      parameters.push_back(describeData(
          argument, *std::ranges::find(abi.layout.tensors, argument.owner,
                                       &IndexMap::name)));
      continue;
    }
    parameters.push_back(
        argument.kind == Argument::Scalar || argument.isAddress()
            ? describeScalar(argument,
                             *std::ranges::find(signature.scalars,
                                                argument.owner, &Scalar::name))
            : Parameter{"int64_t " + argument.name});
    if (argument.multipleOf > 1 && !argument.isAddress())
      parameters.back().note =
          formatText("a multiple of {0}", argument.multipleOf);
  }
  return parameters;
}
