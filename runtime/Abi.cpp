#include "runtime/Abi.h"

#include "runtime/Checks.h"
#include "runtime/LaunchShape.h"
#include "runtime/Teams.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::simt;

/// `simt.steps` takes no larger count.
static constexpr uint64_t maxHeads = uint64_t{1} << 23;
static constexpr uint64_t maxCount = uint64_t{1} << 48;

static void append(KernelAbi &abi, const LaunchParameter &parameter,
                   size_t variable) {
  unsigned bytes = parameter.isAddress() ? 8 : byteSize(parameter.type);
  abi.arguments.push_back({parameter, variable, Role::Input, 0, bytes});
  if (parameter.kind == LaunchParameter::Size)
    abi.arguments.back().limit = maxCount;
}

/// A thread finds its place from the derived arguments and the sizes, and then
/// loads from the inputs. It needs the rest only once those loads are under
/// way.
static int rankByNeed(const Argument &argument, const Layout &layout) {
  if (argument.kind == Argument::Derived || argument.kind == Argument::Stage)
    return 0;
  if (argument.kind == Argument::Size)
    return 1;
  auto owner =
      std::ranges::find(layout.tensors, argument.owner, &IndexMap::name);
  return owner != layout.tensors.end() && owner->role != Role::Output ? 2 : 3;
}

static void placeArguments(KernelAbi &abi, const Schedule &schedule) {
  for (size_t place = 0; place < abi.arguments.size(); ++place)
    abi.order.push_back(place);
  if (schedule.preloadsArguments)
    std::ranges::sort(abi.order, {}, [&](size_t place) {
      return std::pair(rankByNeed(abi.arguments[place], abi.layout), place);
    });
  for (size_t place : abi.order) {
    Argument &argument = abi.arguments[place];
    argument.offset = llvm::alignTo(abi.argumentBytes, argument.bytes);
    abi.argumentBytes = argument.offset + argument.bytes;
  }
}

static void constrainTensor(KernelAbi &abi, const IndexMap &map,
                            unsigned alignment) {
  Argument &data = abi.arguments[map.data.index()];
  data.role = map.role;
  data.multipleOf = alignment;
  for (const Dimension &dimension : map.dimensions) {
    if (dimension.stride.isVariable())
      abi.arguments[dimension.stride.index()].multipleOf =
          alignment / byteSize(map.type);
    if (dimension.source == Source::Held && !dimension.digits.empty())
      for (size_t variable : dimension.size.variables())
        abi.arguments[variable].limit = maxDividedIndex;
  }
}

bool simt::isAligned(const Layout &layout,
                     std::span<const uint64_t> arguments) {
  return std::ranges::all_of(layout.tensors, [&](const IndexMap &map) {
    uint64_t offsets = arguments[map.data.index()];
    for (const Dimension &dimension : map.dimensions)
      if (dimension.stride.isVariable())
        offsets |= arguments[dimension.stride.index()] * byteSize(map.type);
    return offsets % accessBytes(map, maxVectorColumns) == 0;
  });
}

uint64_t simt::multipleOf(const Scalar &scalar) {
  // Random bits are drawn for whole groups of 32 columns.
  return scalar.name == columnOffsetScalar ? 32 : 1;
}

static void constrainScalar(Argument &argument, const Scalar &scalar) {
  if (scalar.isOnDevice) {
    argument.multipleOf = byteSize(scalar.type);
    return;
  }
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

KernelAbi simt::makeAbi(const Signature &signature, const Schedule &schedule,
                        bool mayStartEarly) {
  KernelAbi abi = {"lanewise_" + signature.name, layoutOf(signature)};
  const Layout &layout = abi.layout;
  bool isAligned = signature.options.aligned;
  for (const LaunchParameter &parameter : layout.parameters)
    append(abi, parameter, abi.arguments.size());
  for (const IndexMap &map : layout.tensors)
    constrainTensor(abi, map,
                    isAligned ? accessBytes(map, schedule.vectorColumns)
                              : byteSize(map.type));
  // Threads count the columns of joined heads in 32 bits.
  for (const HeadSet &set : layout.heads)
    abi.arguments[set.count.index()].limit =
        layout.joinsHeads
            ? std::min(maxHeads, (uint64_t{1} << 30) / set.columns)
            : maxHeads;
  // The promise of alignment is the same where vectors are longer.
  if (layout.width.isVariable() && (isAligned || !schedule.hasTail))
    abi.arguments[layout.width.index()].multipleOf =
        std::min(schedule.vectorColumns, vectorBytes / 2);
  for (size_t index = 0; index < layout.scalars.size(); ++index)
    constrainScalar(abi.arguments[layout.scalars[index].index()],
                    signature.scalars[index]);

  abi.sums = planSums(layout, schedule);
  if (abi.sums)
    abi.arguments[layout.workspace.index()].multipleOf = workspaceAlignment;
  if (!schedule.isSerial()) {
    abi.launch = makeLaunchRule(layout, schedule, abi.sums);
    abi.launch->mayStartEarly = mayStartEarly;
    if (abi.sums || !findRowDivisors(layout).empty())
      abi.arguments[layout.rows.index()].limit = UINT32_MAX;
    size_t variable = layout.parameters.size();
    for (const Definition &definition : abi.launch->definitions) {
      if (definition.argumentType)
        append(abi,
               {LaunchParameter::Derived, "derived", "", definition.name,
                *definition.argumentType},
               variable);
      ++variable;
    }
  }
  auto addStageArgument = [&](const char *name) {
    append(abi, {LaunchParameter::Stage, name, "", name, ElementType::I32}, 0);
  };
  if (abi.sums && abi.launch)
    addStageArgument("stage");
  if (abi.sums && !abi.launch)
    for (const char *name : {"share", "shares"})
      addStageArgument(name);
  placeArguments(abi, schedule);
  addChecks(abi, isAligned);
  return abi;
}
