#include "targets/launcher/Parameters.h"

#include "support/Text.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::launcher;
using simt::Argument;
using simt::argumentName;
using enum simt::ArgumentKind;

namespace {
/// The view that an argument belongs to, and its head group if it has those.
struct Owner {
  const View *view = nullptr;
  const HeadGroup *group = nullptr;
};
} // namespace

static Owner findOwner(const Signature &signature, const Argument &argument) {
  for (const View &view : signature.views)
    for (const HeadGroup &group : view.heads)
      if (group.name == argument.owner)
        return {&view, &group};
  return {signature.findView(argument.owner)};
}

/// How many elements of a row, or of a head, the kernel touches.
static std::string rowLength(const Signature &signature, const View &view) {
  if (int64_t width = signature.options.width)
    return std::to_string(view.parts() * width);
  return (view.parts() == 2 ? "2 * " : "") + argumentName(Width);
}

static std::string describeShape(const Signature &signature, Owner owner) {
  const View &view = *owner.view;
  if (owner.group)
    return formatText("[rows, {0}, {1}]",
                      argumentName(Heads, owner.group->name),
                      owner.group->headDim);
  std::string rows = view.rowMap.empty() ? "rows" : "mapped rows";
  switch (view.indexing) {
  case Indexing::Element:
    return formatText("[{0}, {1}]", rows, rowLength(signature, view));
  case Indexing::Column:
    return formatText("[{0}]", rowLength(signature, view));
  case Indexing::Row:
    return formatText("[{0}]", rows);
  case Indexing::Single:
    return "[1]";
  case Indexing::Table:
    return formatText("[{0}, {1}]", argumentName(TableRows, view.name),
                      rowLength(signature, view));
  case Indexing::Position:
    return "[axes, rows]";
  }
  llvm_unreachable("every indexing is handled");
}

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

static Parameter describeData(const Signature &signature, const Argument &data,
                              Owner owner) {
  Parameter parameter = {
      .declaration =
          formatText("{0}{1} *{2}", data.role == Role::Input ? "const " : "",
                     pointeeName(data.type), data.name),
      .note = formatText("{0} {1} {2}", nameOf(data.role), nameOf(data.type),
                         describeShape(signature, owner)),
      .layoutFaults = {"!" + data.name}};
  if (data.multipleOf > 1)
    parameter.layoutFaults.push_back(
        formatText("(uintptr_t){0} % {1} != 0", data.name, data.multipleOf));
  if (data.multipleOf > byteSize(data.type))
    parameter.note += formatText(", on {0} bytes", data.multipleOf);
  return parameter;
}

static void requireMultiple(const Argument &argument, Parameter &parameter,
                            std::vector<std::string> &faults) {
  if (argument.multipleOf == 1)
    return;
  faults.push_back(
      formatText("{0} % {1} != 0", argument.name, argument.multipleOf));
  parameter.note = formatText("a multiple of {0}", argument.multipleOf);
}

static Parameter describeStride(const Signature &signature,
                                const Argument &stride, const View &view) {
  Parameter parameter = {.declaration = "int64_t " + stride.name};
  requireMultiple(stride, parameter, parameter.layoutFaults);
  // Threads would race on results that overlap.
  if (view.isWritten())
    parameter.layoutFaults.push_back(
        formatText("lanewise1_overlaps({0}, {1}, {2})",
                   stride.kind == RowStride ? argumentName(Rows)
                                            : argumentName(Heads, stride.owner),
                   stride.name, rowLength(signature, view)));
  return parameter;
}

static Parameter describeTensorPart(const Signature &signature,
                                    const Argument &argument) {
  Owner owner = findOwner(signature, argument);
  Parameter parameter = argument.kind == Data
                            ? describeData(signature, argument, owner)
                            : describeStride(signature, argument, *owner.view);
  // These may be empty while other tensors are not.
  if (owner.group || owner.view->indexing == Indexing::Table)
    for (std::string &fault : parameter.layoutFaults)
      fault = formatText(
          "({0} > 0 && {1})",
          argumentName(owner.group ? Heads : TableRows, argument.owner), fault);
  return parameter;
}

static Parameter describeCount(const Argument &count) {
  Parameter parameter = {
      .declaration = "int64_t " + count.name,
      .faults = {formatText("{0} < 0 || {0} > {1}", count.name,
                            count.limit.value_or(INT64_MAX))}};
  requireMultiple(count, parameter, parameter.faults);
  return parameter;
}

static std::string floatLiteral(double value) {
  if (std::abs(value) >= FLT_MAX)
    return value < 0 ? "-FLT_MAX" : "FLT_MAX";
  std::string text = formatNumber(static_cast<float>(value));
  return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

static Parameter describeScalar(const Signature &signature,
                                const Argument &argument) {
  const lanewise::Scalar &scalar =
      *llvm::find_if(signature.scalars, [&](const lanewise::Scalar &candidate) {
        return candidate.name == argument.owner;
      });
  const std::string &name = argument.name;
  Parameter parameter;
  if (scalar.type == ElementType::F32) {
    parameter.declaration = "float " + name;
    // Written so that a NaN is refused too.
    parameter.faults = {formatText("!({0} >= {1} && {0} <= {2})", name,
                                   floatLiteral(scalar.min),
                                   floatLiteral(scalar.max))};
  } else if (scalar.type == ElementType::I32) {
    parameter.declaration = "int32_t " + name;
    if (scalar.min > INT32_MIN)
      parameter.faults.push_back(name + " < " + formatNumber(scalar.min));
    if (scalar.max < INT32_MAX)
      parameter.faults.push_back(name + " > " + formatNumber(scalar.max));
  } else {
    parameter.declaration = "uint64_t " + name;
  }
  if (std::isfinite(scalar.min) && std::isfinite(scalar.max))
    parameter.note = formatText("from {0} to {1}", formatNumber(scalar.min),
                                formatNumber(scalar.max));
  requireMultiple(argument, parameter, parameter.faults);
  return parameter;
}

std::vector<Parameter>
launcher::describeParameters(const Signature &signature,
                             const simt::KernelAbi &abi) {
  std::vector<Parameter> parameters;
  for (const Argument &argument : abi.arguments) {
    if (llvm::is_contained({Data, RowStride, HeadStride}, argument.kind))
      parameters.push_back(describeTensorPart(signature, argument));
    else if (argument.kind == simt::ArgumentKind::Scalar)
      parameters.push_back(describeScalar(signature, argument));
    else if (argument.kind != Derived)
      parameters.push_back(describeCount(argument));
  }
  return parameters;
}
