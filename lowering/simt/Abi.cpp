#include "lowering/simt/Abi.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

/// Keeps a row's slots within 31 bits, whatever the size of a head.
static constexpr uint64_t maxHeadSlots = uint64_t{1} << 29;
static constexpr uint64_t maxCount = uint64_t{1} << 48;

bool simt::hasColumns(const View &view) {
  using enum Indexing;
  return llvm::is_contained({Element, Column, Table}, view.indexing);
}

unsigned Schedule::accessBytes(const View &view) const {
  unsigned elements = !hasColumns(view)                 ? 1
                      : view.access == Access::Adjacent ? 2 * vectorColumns
                                                        : vectorColumns;
  return std::min(elements * byteSize(view.type), vectorBytes);
}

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
  unsigned offset = llvm::alignTo(abi.argumentBytes, bytes);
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
                         const std::string &name, const KernelOptions &options,
                         const Schedule &schedule) {
  using enum ArgumentKind;
  unsigned size = byteSize(view.type);
  unsigned alignment = options.aligned ? schedule.accessBytes(view) : size;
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

static Formula countSlots(const Signature &signature,
                          const Schedule &schedule) {
  auto apply = [](Formula::Op op, Formula a, uint64_t b) {
    return b == 1 ? a : Formula(op, {std::move(a), b});
  };
  uint64_t fixedWidth = signature.options.width;
  uint64_t columns = schedule.vectorColumns;
  for (const View &view : signature.views) {
    std::optional<Formula> total;
    for (const HeadGroup &group : view.heads) {
      Formula heads(argumentName(ArgumentKind::Heads, group.name));
      Formula shares = apply(CeilDiv, heads, schedule.headsPerThread);
      total = total ? Formula(Add, {*total, shares}) : shares;
    }
    if (total)
      return apply(Multiply, *total, fixedWidth / columns);
  }
  Formula width = fixedWidth ? Formula(fixedWidth)
                             : Formula(argumentName(ArgumentKind::Width));
  Formula vectors(ShiftRight, {width, llvm::Log2_64(columns)});
  Formula groups = apply(CeilDiv, vectors,
                         schedule.vectorsPerThread * schedule.vectorSpacing);
  Formula slots = apply(Multiply, groups, schedule.vectorSpacing);
  if (schedule.vectorSpacing > 1)
    slots = Formula(Min, {slots, vectors});
  if (schedule.hasTail)
    slots = Formula(Add, {slots, Formula(BitAnd, {width, columns - 1})});
  return fixedWidth ? slots.evaluate({}) : slots;
}

/// How many slots wide a block wants to be. Threads find their elements at
/// 32-bit offsets from their block's, and multiply strides in 24 bits. So a
/// long or negative row stride asks for a wide block, which has a single row.
static Formula wantedSlots(const KernelAbi &abi, const Signature &signature,
                           Formula slots) {
  for (const Argument &argument : abi.arguments) {
    const View *view = signature.findView(argument.owner);
    bool picksOwnRow =
        view && (view->indexing == Indexing::Table ||
                 view->indexing == Indexing::Position || !view->rowMap.empty());
    if (argument.kind == ArgumentKind::RowStride && !picksOwnRow)
      slots = Formula(
          Max, {slots, Formula(ShiftRight, {Formula(argument.name), 12})});
  }
  return slots;
}

/// x runs along a row and y across rows. Whichever is too long for the grid is
/// folded evenly into z.
static LaunchRule makeLaunchRule(const KernelAbi &abi,
                                 const Signature &signature,
                                 const Schedule &schedule) {
  uint64_t threads = schedule.blockThreads;
  // HIP counts a dimension's threads in 32 bits.
  LaunchRule rule = {.blockThreads = schedule.blockThreads,
                     .gridLimits = {UINT32_MAX / threads, 65535, 65535}};
  auto define = [&](const char *name, Formula::Op op,
                    std::vector<Formula> operands) {
    rule.definitions.push_back({name, Formula(op, std::move(operands))});
    return Formula(std::string(name));
  };
  rule.definitions.push_back({"slots", countSlots(signature, schedule)});
  Formula slots(std::string("slots"));
  Formula slotsLog2 = define(slotsLog2Argument, Min,
                             {{CeilLog2, {wantedSlots(abi, signature, slots)}},
                              llvm::Log2_64(threads)});
  Formula blocks[] = {
      define("blocks_x", CeilDiv, {slots, {ShiftLeft, {1, slotsLog2}}}),
      define("blocks_y", CeilDiv,
             {Formula(argumentName(ArgumentKind::Rows)),
              {ShiftRight, {threads, slotsLog2}}})};
  auto fold = [&](int axis, const char *foldsName, const char *gridName,
                  const char *stepName) {
    Formula folds = define(
        foldsName, Max, {{CeilDiv, {blocks[axis], rule.gridLimits[axis]}}, 1});
    rule.grid[axis] = define(gridName, CeilDiv, {blocks[axis], folds});
    define(stepName, Multiply,
           {{Min, {{Subtract, {folds, 1}}, 1}}, rule.grid[axis]});
    return folds;
  };
  Formula foldsX = fold(0, "folds_x", "grid_x", foldSlotsArgument);
  Formula foldsY = fold(1, "folds_y", "grid_y", foldRowsArgument);
  rule.grid[2] = define("grid_z", Multiply, {foldsX, foldsY});
  return rule;
}

KernelAbi simt::makeAbi(const Signature &signature, const Schedule &schedule) {
  using enum ArgumentKind;
  const KernelOptions &options = signature.options;
  KernelAbi abi = {.symbol = "lanewise_" + signature.name};
  for (const View &view : signature.views) {
    if (view.heads.empty())
      appendTensor(abi, view, view.name, options, schedule);
    for (const HeadGroup &group : view.heads)
      appendTensor(abi, view, group.name, options, schedule);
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
  abi.launch = makeLaunchRule(abi, signature, schedule);
  for (const char *name :
       {slotsLog2Argument, foldSlotsArgument, foldRowsArgument})
    append(abi, Derived, "", ElementType::I32).name = name;
  return abi;
}

std::array<uint64_t, 3> LaunchRule::evaluate(NamedValues &values) const {
  for (const Definition &definition : definitions)
    values[definition.name] = definition.value.evaluate(values);
  return {grid[0].evaluate(values), grid[1].evaluate(values),
          grid[2].evaluate(values)};
}
