#include "runtime/Abi.h"

#include "runtime/Checks.h"
#include "runtime/LaunchShape.h"
#include "runtime/TensorLayout.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::simt;

/// Keeps a row's slots within 31 bits, whatever the size of a head.
static constexpr uint64_t maxHeadSlots = uint64_t{1} << 29;
/// As `simt.steps` needs.
static constexpr uint64_t maxTeamHeads = uint64_t{1} << 23;
static constexpr uint64_t maxCount = uint64_t{1} << 48;

std::string_view simt::nameOf(ArgumentKind kind) {
  static constexpr std::string_view names[] = {
      "data",         "row_stride",  "heads",  "head_stride", "table_rows",
      "rows",         "width",       "scalar", "derived",     "batch_stride",
      "group_stride", "page_stride", "length", "batches",     "pages",
      "page_size",    "address"};
  return names[static_cast<int>(kind)];
}

ArgumentKind simt::argumentKindOf(Stride stride) {
  using enum ArgumentKind;
  constexpr ArgumentKind kinds[] = {RowStride, HeadStride, BatchStride,
                                    GroupStride, PageStride};
  return kinds[static_cast<int>(stride) - static_cast<int>(Stride::Row)];
}

std::string simt::argumentName(ArgumentKind kind, std::string_view owner) {
  std::string name(nameOf(kind));
  return owner.empty() ? name : name.append("_").append(owner);
}

static Argument &append(KernelAbi &abi, ArgumentKind kind,
                        const std::string &owner = "",
                        ElementType type = ElementType::I64) {
  unsigned bytes = Argument{kind}.isAddress() ? 8 : byteSize(type);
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

static void appendTensor(KernelAbi &abi, const TensorLayout &tensor,
                         const Signature &signature, const Schedule &schedule) {
  using enum ArgumentKind;
  const KernelOptions &options = signature.options;
  const View &view = *tensor.view;
  unsigned size = byteSize(view.type);
  unsigned alignment =
      options.aligned ? schedule.accessBytes(tensor.map, view.type) : size;
  Argument &data = append(abi, Data, tensor.name, view.type);
  data.role = view.role;
  data.multipleOf = alignment;
  auto appendStride = [&](Stride stride) {
    if (tensor.map.has(stride))
      append(abi, argumentKindOf(stride), tensor.name).multipleOf =
          alignment / size;
  };
  for (Stride stride :
       {Stride::Batch, Stride::Page, Stride::Row, Stride::Group})
    appendStride(stride);
  if (tensor.map.has(Coordinate::Lookup))
    append(abi, TableRows, tensor.name).limit = maxCount;
  if (tensor.map.has(Coordinate::Entry))
    append(abi, Length, tensor.name).limit = maxCount;
  if (tensor.leader == tensor.name)
    append(abi, Heads, tensor.name).limit =
        schedule.hasTeams()
            ? maxTeamHeads
            : maxHeadSlots / (options.width / schedule.vectorColumns);
  appendStride(Stride::Head);
}

uint64_t simt::multipleOf(const Scalar &scalar) {
  // Random bits are drawn for whole groups of 32 columns.
  return scalar.name == columnOffsetScalar ? 32 : 1;
}

static void appendScalar(KernelAbi &abi, const Scalar &scalar) {
  if (scalar.isOnDevice) {
    append(abi, ArgumentKind::ScalarAddress, scalar.name, scalar.type)
        .multipleOf = byteSize(scalar.type);
    return;
  }
  Argument &argument =
      append(abi, ArgumentKind::Scalar, scalar.name, scalar.type);
  argument.multipleOf = multipleOf(scalar);
  auto toFloat = [](double value) {
    return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
  };
  if (scalar.type == ElementType::F32)
    argument.bounds = {toFloat(scalar.min), toFloat(scalar.max)};
  if (scalar.type == ElementType::I32)
    argument.bounds = {std::max<double>(std::ceil(scalar.min), INT32_MIN),
                       std::min<double>(std::floor(scalar.max), INT32_MAX)};
}

KernelAbi simt::makeAbi(const Signature &signature, const Schedule &schedule) {
  using enum ArgumentKind;
  const KernelOptions &options = signature.options;
  KernelAbi abi = {.symbol = "lanewise_" + signature.name};
  for (const TensorLayout &tensor : layoutsOf(signature))
    appendTensor(abi, tensor, signature, schedule);
  if (signature.isBatched())
    append(abi, Batches).limit = maxCount;
  append(abi, Rows).limit = maxCount;
  if (options.width == 0) {
    Argument &width = append(abi, Width);
    width.limit = maxCount;
    width.multipleOf = schedule.hasTail ? 1 : schedule.vectorColumns;
  }
  if (signature.findView(Indexing::Slot))
    for (ArgumentKind kind : {Pages, PageSize})
      append(abi, kind).limit = maxSlots;
  for (const lanewise::Scalar &scalar : signature.scalars)
    appendScalar(abi, scalar);
  if (!schedule.isSerial()) {
    abi.launch = makeLaunchRule(signature, schedule);
    for (const Definition &definition : abi.launch->definitions)
      if (definition.isArgument)
        append(abi, Derived, "", ElementType::I32).name = definition.name;
  }
  addChecks(abi, signature);
  return abi;
}

std::array<uint64_t, 3> LaunchRule::evaluate(NamedValues &values) const {
  for (const Definition &definition : definitions)
    values[definition.name] = definition.value.evaluate(values);
  return {grid[0].evaluate(values), grid[1].evaluate(values),
          grid[2].evaluate(values)};
}
