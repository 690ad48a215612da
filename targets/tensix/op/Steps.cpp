#include "targets/tensix/op/Steps.h"

#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "targets/tensix/op/RawResults.h"
#include "targets/tensix/output/Header.h"
#include "targets/tensix/output/Interface.h"
#include "targets/tensix/output/TileSources.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace lanewise::tensix {

std::string spellFloat(double value) {
  std::string text = formatNumber(value);
  if (!std::isfinite(value))
    return "float(\"" + text + "\")";
  return text == "-0" ? "-0.0" : text;
}

namespace {

std::string spellColumns(llvm::ArrayRef<std::optional<int64_t>> columns) {
  if (!llvm::is_contained(columns, std::nullopt)) {
    int64_t first = *columns[0], step = *columns[1] - first;
    if (llvm::all_of(llvm::enumerate(columns), [&](const auto &cell) {
          return cell.value() == first + step * int64_t(cell.index());
        }))
      return step == 0 ? formatText("[{0}] * 32", first)
                       : formatText("range({0}, {1}, {2})", first,
                                    first + step * kTileSide, step);
  }
  auto spellOne = [](std::optional<int64_t> column) {
    return column ? std::to_string(*column) : "None";
  };
  return "[" + llvm::join(llvm::map_range(columns, spellOne), ", ") + "]";
}

std::string spellTile(const TileSource &source) {
  std::string text = formatText("_Tile({0}, _t_{1}, {2}", source.tile,
                                source.tensor, spellColumns(source.columns));
  auto add = [&](bool isSet, const char *field, auto value) {
    if (isSet)
      text += formatText(", {0}={1}", field, value);
  };
  add(bool(source.wholeTile()), "whole", source.wholeTile().value_or(0));
  add(source.advance != 0, "advance", source.advance);
  add(source.divisor != 1, "divisor", source.divisor);
  add(bool(source.half), "half", source.half.value_or(0));
  add(source.end != 0, "end", source.end);
  add(bool(source.fill), "fill", spellFloat(source.fill.value_or(0)));
  add(source.negated, "negated", "True");
  return text + ")";
}

/// A register that the init leaves to the calls.
int findScratchRegister(const TileProgram &program) {
  for (int reg : llvm::seq(kGeneralRegisterCount))
    if (llvm::none_of(program.registers, [&](const RegisterUse &use) {
          return use.number == reg && use.setByInit;
        }))
      return reg;
  llvm_unreachable("a call needs a register to work in");
}

/// Python for a `_Code`.
std::string spellCode(const TileProgram &program, Signature signature,
                      CallCost cost) {
  std::string header = printHeader(program, signature, cost);
  llvm::StringRef pragma = "#pragma once\n\n";
  header.erase(header.find(pragma), pragma.size());
  std::vector<Parameter> parameters = parametersOf(program, signature);
  std::string text = formatText(
      "_Code(\"{0}\", r\"\"\"\n{1}\"\"\", scratch={2}, takes_place={3}",
      signature.name, header, findScratchRegister(program),
      spellBool(!parameters.empty() && !parameters.back().isPrepared));
  if (std::optional<TileProgram> raw = withRawResults(program)) {
    signature.name += "_raw";
    text += ", raw=" + spellCode(*raw, std::move(signature), cost);
  }
  return text + ")";
}

std::string spellList(const std::set<int> &numbers) {
  return formatText("[{0}]", llvm::make_range(numbers.begin(), numbers.end()));
}

/// The addresses of the slots that outlast a sweep.
std::set<int> findCarriedSlots(const DstLayout &layout) {
  std::set<int> addresses;
  for (int slot : llvm::seq(layout.partialSlots, layout.keptSlots))
    addresses.insert(layout.addressOfSlot(slot, /*isIncoming=*/false));
  return addresses;
}

class GroupPrinter {
public:
  GroupPrinter(llvm::ArrayRef<Routine> routines, const Signature &signature,
               size_t group)
      : routines(routines), signature(signature), group(group) {}

  /// A pass for each stage, whose calls go along the row.
  std::string printPasses() const;
  /// One pass that spells out all calls on a head of this many columns, whose
  /// tiles need not be evenly spaced.
  std::string printHead(int64_t columns) const;

private:
  const DstLayout &layoutAt(size_t index) const {
    return routines[index].program.layout;
  }
  /// The stage of that kind that belongs to the sweep at `index`.
  std::optional<size_t> findHelper(size_t index, StageKind kind) const;
  bool isHelper(size_t index) const {
    return !llvm::is_contained(
        {StageKind::Whole, StageKind::Row, StageKind::Sweep},
        layoutAt(index).stage);
  }
  std::set<int> findSharedSlots(size_t index) const;
  /// It lacks its closing parenthesis.
  std::string openStep(size_t index, std::optional<int64_t> column) const;

  llvm::ArrayRef<Routine> routines;
  const Signature &signature;
  size_t group;
};

std::optional<size_t> GroupPrinter::findHelper(size_t index,
                                               StageKind kind) const {
  for (size_t next = index + 1; next < routines.size() && isHelper(next);
       ++next)
    if (layoutAt(next).stage == kind)
      return next;
  return std::nullopt;
}

/// Dst changes halves once results leave it, which is from the last row stage
/// on. The other half then needs what is kept, and what the last sweep changes.
std::set<int> GroupPrinter::findSharedSlots(size_t index) const {
  std::set<int> shared = findCarriedSlots(layoutAt(index));
  if (layoutAt(index).stage == StageKind::Row && index + 2 == routines.size())
    return shared;
  if (!layoutAt(index).sweeps() || index + 1 != routines.size())
    return {};
  std::vector<Instruction> executed = listExecuted(routines[index].program);
  std::erase_if(shared, [&](int address) {
    return llvm::none_of(executed, [&](const Instruction &each) {
      return each.opcode == Opcode::SFPSTORE && each.imm == address;
    });
  });
  return shared;
}

std::string GroupPrinter::openStep(size_t index,
                                   std::optional<int64_t> column) const {
  const DstLayout &layout = layoutAt(index);
  std::string text = formatText("\n        _Step(_CODES[{0}]", index);
  for (auto [name, placements] : {std::pair("reads", &layout.inputs),
                                  std::pair("writes", &layout.outputs)}) {
    text += formatText(", {0}=[", name);
    for (const TileSource &source :
         findTileSources(layout, *placements, group, signature, column))
      text += "\n            " + spellTile(source) + ",";
    text += "]";
  }
  std::set<int> shared = findSharedSlots(index);
  return shared.empty() ? text : text + ", shares=" + spellList(shared);
}

std::string GroupPrinter::printPasses() const {
  std::string text;
  for (size_t index : llvm::seq(routines.size())) {
    if (isHelper(index))
      continue;
    text += "_Pass([" + openStep(index, std::nullopt);
    if (auto last = findHelper(index, StageKind::ShortSweep))
      text += formatText(", short=_CODES[{0}]", *last);
    text += ")]";
    if (layoutAt(index).stage == StageKind::Row)
      text += ", sweeps=False";
    if (auto merge = findHelper(index, StageKind::Merge))
      text += formatText(", merge=_CODES[{0}]", *merge);
    if (auto aside = findHelper(index, StageKind::SetAside))
      text += formatText(", set_aside=_CODES[{0}]", *aside);
    text += "), ";
  }
  return llvm::StringRef(text).rtrim(", ").str();
}

std::string GroupPrinter::printHead(int64_t columns) const {
  std::string text;
  for (size_t index : llvm::seq(routines.size())) {
    const DstLayout &layout = layoutAt(index);
    if (layout.stage == StageKind::Row)
      text += openStep(index, 0) + "),";
    if (layout.stage != StageKind::Sweep)
      continue;
    for (int64_t column = 0; column < columns; column += layout.columns)
      text +=
          openStep(
              column + layout.columns <= columns
                  ? index
                  : findHelper(index, StageKind::ShortSweep).value_or(index),
              column) +
          "),";
  }
  return "_Pass([" + text + "])";
}

} // namespace

std::string printCodes(llvm::ArrayRef<Routine> routines) {
  std::string text;
  for (const auto &[program, signature, cost] : routines)
    text += spellCode(program, signature, cost) + ",\n";
  return "_CODES = [" + text + "]\n";
}

std::string printWork(llvm::ArrayRef<Routine> routines,
                      const Signature &signature) {
  const DstLayout &layout = routines.front().program.layout;
  std::vector<HeadSet> heads = layoutOf(signature).heads;
  bool spellsOutHeads = routines.front().isStage() && !heads.empty();
  std::string groups;
  for (size_t group : llvm::seq(std::max<size_t>(1, heads.size()))) {
    GroupPrinter printer(routines, signature, group);
    groups += formatText("\n        _Group([{0}]),",
                         spellsOutHeads ? printer.printHead(heads[0].columns)
                                        : printer.printPasses());
  }
  bool fitsHalf = llvm::all_of(routines, [](const Routine &routine) {
    return fitsHalfOfDst(routine.program.layout);
  });
  int64_t columns = spellsOutHeads               ? heads[0].columns
                    : routines.front().isStage() ? kTileSide
                                                 : layout.columns;
  std::string text = formatText(
      "fp32_dst={0}, full_dst={1}, call_columns={2}, whole_spans={3},\n"
      "    groups=[{4}]",
      spellBool(layout.mode == DstMode::FP32), spellBool(!fitsHalf), columns,
      spellBool(layout.takesSpans || spellsOutHeads), groups);
  if (!routines.front().isStage())
    return text;
  return text + formatText(",\n    slots=_Slots(tiles={0}, partial_tiles={1}, "
                           "carried={2})",
                           layout.tilesOfSlots(layout.keptSlots),
                           layout.tilesOfSlots(layout.partialSlots),
                           spellList(findCarriedSlots(layout)));
}

} // namespace lanewise::tensix
