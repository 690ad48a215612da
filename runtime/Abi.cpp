#include "runtime/Abi.h"

#include "runtime/LaunchShape.h"

using namespace lanewise;
using namespace lanewise::simt;

/// Keeps a row's slots within 31 bits, whatever the size of a head.
static constexpr uint64_t maxHeadSlots = uint64_t{1} << 29;
static constexpr uint64_t maxCount = uint64_t{1} << 48;

std::string_view simt::nameOf(ArgumentKind kind) {
  static constexpr std::string_view names[] = {
      "data", "row_stride", "heads",  "head_stride", "table_rows",
      "rows", "width",      "scalar", "derived"};
  return names[static_cast<int>(kind)];
}

std::string simt::argumentName(ArgumentKind kind, std::string_view owner) {
  std::string name(nameOf(kind));
  return owner.empty() ? name : name.append("_").append(owner);
}

static Argument &append(KernelAbi &abi, ArgumentKind kind,
                        const std::string &owner = "",
                        ElementType type = ElementType::I64) {
  unsigned bytes = kind == ArgumentKind::Data ? 8 : byteSize(type);
  unsigned offset = (abi.argumentBytes + bytes - 1) / bytes * bytes;
  abi.argumentBytes = offset + bytes;
  abi.arguments.push_back({.kind = kind,
                           .name = argumentName(kind, owner),
                           .owner = owner,
                           .type = type,
                           .offset = offset,
                           .bytes = bytes});
  return abi.arguments.back();
}

/// `name` is the view's, or that of one of its head groups.
static void appendTensor(KernelAbi &abi, const View &view,
                         const std::string &name, const Signature &signature,
                         const Schedule &schedule) {
  using enum ArgumentKind;
  const KernelOptions &options = signature.options;
  unsigned size = byteSize(view.type);
  unsigned alignment =
      options.aligned
          ? schedule.accessBytes(addressMapOf(view, signature), view.type)
          : size;
  Argument &data = append(abi, Data, name, view.type);
  data.role = view.role;
  data.multipleOf = alignment;
  if (view.indexing != Indexing::Column && view.indexing != Indexing::Single)
    append(abi, RowStride, name).multipleOf = alignment / size;
  if (view.indexing == Indexing::Table)
    append(abi, TableRows, name).limit = maxCount;
  if (!view.heads.empty()) {
    append(abi, Heads, name).limit =
        maxHeadSlots / (options.width / schedule.vectorColumns);
    append(abi, HeadStride, name).multipleOf = alignment / size;
  }
}

KernelAbi simt::makeAbi(const Signature &signature, const Schedule &schedule) {
  using enum ArgumentKind;
  const KernelOptions &options = signature.options;
  KernelAbi abi = {.symbol = "lanewise_" + signature.name};
  for (const View &view : signature.views) {
    if (view.heads.empty())
      appendTensor(abi, view, view.name, signature, schedule);
    for (const HeadGroup &group : view.heads)
      appendTensor(abi, view, group.name, signature, schedule);
  }
  append(abi, Rows).limit = maxCount;
  if (options.width == 0) {
    Argument &width = append(abi, Width);
    width.limit = maxCount;
    width.multipleOf = schedule.hasTail ? 1 : schedule.vectorColumns;
  }
  for (const lanewise::Scalar &scalar : signature.scalars)
    append(abi, Scalar, scalar.name, scalar.type).multipleOf =
        scalar.name == columnOffsetScalar ? 32 : 1;
  if (schedule.isSerial())
    return abi;
  abi.launch = makeLaunchRule(signature, schedule);
  for (const Definition &definition : abi.launch->definitions)
    if (definition.isArgument)
      append(abi, Derived, "", ElementType::I32).name = definition.name;
  return abi;
}

std::array<uint64_t, 3> LaunchRule::evaluate(NamedValues &values) const {
  for (const Definition &definition : definitions)
    values[definition.name] = definition.value.evaluate(values);
  return {grid[0].evaluate(values), grid[1].evaluate(values),
          grid[2].evaluate(values)};
}
