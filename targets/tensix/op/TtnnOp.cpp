// Writes what is particular to a kernel: its function, and where its tiles come
// from. The Python and C++ files of this folder are the rest of every op.

#include "targets/tensix/op/TtnnOp.h"

#include "ir/layout/IndexMap.h"
#include "runtime/Abi.h"
#include "support/Text.h"
#include "targets/tensix/output/Header.h"
#include "targets/tensix/output/Interface.h"
#include "targets/tensix/output/TileSources.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace lanewise::tensix {
namespace {

constexpr llvm::StringLiteral kArguments =
#include "targets/tensix/op/arguments.py.inc"
    ;
constexpr llvm::StringLiteral kProgram =
#include "targets/tensix/op/program.py.inc"
    ;
constexpr llvm::StringLiteral kWalk =
#include "targets/tensix/op/walk.h.inc"
    ;
constexpr llvm::StringLiteral kMove =
#include "targets/tensix/op/move.h.inc"
    ;
constexpr llvm::StringLiteral kCompute =
#include "targets/tensix/op/compute.h.inc"
    ;

/// Wormhole has 32 circular buffers, and one is for scratch.
constexpr size_t kMaxTiles = 31;

constexpr llvm::StringLiteral kKeywords =
    "False None True as assert async await def del elif except finally from "
    "global import in is lambda nonlocal pass raise with yield";
constexpr llvm::StringLiteral kOptions = "cores dtype memory_config";
/// What those files take from the module's scope, with what the methods that
/// `dataclass` writes for them take.
constexpr llvm::StringLiteral kGlobals =
    "Any Callable Mapping NotImplemented Sequence TypeError ValueError all any "
    "dataclass dict "
    "enumerate hasattr hash isinstance len list map math max min next numbers "
    "range "
    "str sum super ttnn tuple type zip";

/// Python's own way around a name that is taken is a trailing underscore.
std::string avoid(const std::string &name, llvm::StringRef others) {
  bool isTaken = llvm::is_contained(llvm::split(kKeywords, ' '), name) ||
                 llvm::is_contained(llvm::split(others, ' '), name);
  return isTaken ? name + "_" : name;
}

llvm::StringRef afterImports(llvm::StringRef module) {
  return module.substr(module.find("\n\n\n"));
}

/// Python would read "-0" as the integer 0, and "inf" as a name.
std::string spellFloat(double value) {
  std::string text = formatNumber(value);
  if (!std::isfinite(value))
    return "float(\"" + text + "\")";
  return text == "-0" ? "-0.0" : text;
}

const char *spell(bool value) { return value ? "True" : "False"; }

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

std::string spellScalars(llvm::ArrayRef<Scalar> scalars) {
  std::string text;
  for (const Scalar &scalar : scalars) {
    text += formatText("\n        _Scalar(\"{0}\", \"{1}\"", scalar.name,
                       nameOf(scalar.type));
    if (std::isfinite(scalar.min))
      text += ", least=" + formatNumber(scalar.min);
    if (std::isfinite(scalar.max))
      text += ", most=" + formatNumber(scalar.max);
    if (simt::multipleOf(scalar) > 1)
      text += formatText(", multiple={0}", simt::multipleOf(scalar));
    text += "),";
  }
  return "[" + text + "]";
}

/// The last two dimensions of a tensor, as Python in `rows` and `width`. Its
/// caller has looked up a table's rows, and a row map is a broadcast.
std::pair<std::string, std::string> spellSizes(const IndexMap &map) {
  bool hasColumns = map.has(Source::Channel) || map.has(Source::Column);
  return {map.lookup || map.has(Source::Row) ? "rows" : "1",
          hasColumns ? map.dimensions.back().size.print("_") : "1"};
}

/// Whether its leading dimensions may be 1 where the results' are not.
bool broadcasts(const IndexMap &map, const Layout &maps) {
  return map.lookup ||
         (map.has(Source::Row) && !map.isWritten() &&
          (!map.isDense() || (!map.group && !maps.heads.empty())));
}

class OpPrinter {
public:
  OpPrinter(const TileProgram &program, const Signature &signature);

  std::string printFunction() const;
  std::string printDescription() const;

private:
  std::string printTiles(llvm::ArrayRef<Placement> placements,
                         size_t group) const;
  std::string printDocstring() const;
  std::string nameParameter(const std::string &name) const;

  const TileProgram &program;
  const Signature &signature;
  Layout maps;
  size_t groups;
  /// In the order of the arguments.
  llvm::MapVector<std::string, const IndexMap *,
                  std::map<std::string, unsigned>>
      tensors;
};

OpPrinter::OpPrinter(const TileProgram &program, const Signature &signature)
    : program(program), signature(signature), maps(layoutOf(signature)),
      groups(std::max<size_t>(1, maps.heads.size())) {
  for (const IndexMap &map : maps.tensors)
    for (unsigned part : llvm::seq(map.holdsIndices ? 0 : map.channels.parts))
      tensors[tensorOf(signature.views[map.view], part, map.group.value_or(0),
                       signature)] = &map;
}

std::string OpPrinter::printDocstring() const {
  std::string text = formatText(
      "    \"\"\"Runs {0} on tiled tensors, interleaved or sharded.\n\n",
      signature.name);
  for (const auto &[name, map] : tensors) {
    auto [rows, columns] = spellSizes(*map);
    text +=
        formatText("    {0,-8} {1,-10} {2} [{3}{4}]{5}{6}\n", nameOf(map->role),
                   name, nameOf(map->type), rows == "1" ? "" : "..., rows, ",
                   llvm::StringRef(columns).ltrim('_'),
                   map->lookup ? ", a row for each position" : "",
                   broadcasts(*map, maps) ? ", broadcast" : "");
  }
  return text + R"(
    A bf16 tensor may also be bfloat8_b, and a bool is 1.0 or 0.0 in bfloat16.
    It returns what it writes. New tensors take their type and memory from the
    first input, unless `dtype` or `memory_config` is given. `cores` is a
    CoreRangeSet to run on, in place of all.
    """
)";
}

/// No name of a kernel has two underscores in a row, so the second is enough.
std::string OpPrinter::nameParameter(const std::string &name) const {
  std::string other = avoid(name, kOptions);
  bool isTaken = tensors.contains(other) || signature.findScalar(other) ||
                 llvm::is_contained(signature.ignoredScalars, other);
  return other != name && isTaken ? other + "_" : other;
}

std::string OpPrinter::printFunction() const {
  std::vector<std::string> parameters, values, results;
  auto take = [&](const std::string &name, const std::string &suffix) {
    parameters.push_back(nameParameter(name) + suffix);
    values.push_back(formatText("\"{0}\": {1}", name, nameParameter(name)));
  };
  for (const auto &[name, map] : tensors) {
    if (map->role != Role::Output)
      take(name, "");
    if (map->isWritten())
      results.push_back("\"" + name + "\"");
  }
  parameters.emplace_back("*");
  for (const Scalar &scalar : signature.scalars)
    take(scalar.name,
         !scalar.defaultValue ? ""
         : scalar.type == ElementType::F32
             ? "=" + spellFloat(*scalar.defaultValue)
             : "=" + std::to_string(int64_t(*scalar.defaultValue)));
  for (const std::string &name : signature.ignoredScalars)
    parameters.push_back(nameParameter(name) + "=None");
  return formatText(
      "def {0}({1}, dtype=None, memory_config=None, cores=None):\n{2}"
      "    return _run(_KERNEL, {{{3}},\n"
      "                [{4}], dtype, memory_config, cores)\n",
      avoid(signature.name, kGlobals), llvm::join(parameters, ", "),
      printDocstring(), llvm::join(values, ", "), llvm::join(results, ", "));
}

std::string OpPrinter::printTiles(llvm::ArrayRef<Placement> placements,
                                  size_t group) const {
  std::string text;
  for (const TileSource &source :
       findTileSources(program.layout, placements, group, signature))
    text += "\n            " + spellTile(source) + ",";
  return text;
}

std::string OpPrinter::printDescription() const {
  const DstLayout &layout = program.layout;
  std::string text, launches;
  for (const auto &[name, map] : tensors) {
    auto [rows, columns] = spellSizes(*map);
    text += formatText("_t_{0} = _Tensor(\"{0}\", \"{1}\", lambda rows: {2}, "
                       "lambda width: {3}{4}{5})\n",
                       name, nameOf(map->type), rows, columns,
                       broadcasts(*map, maps) ? ", broadcasts=True" : "",
                       map->lookup ? ", is_table=True" : "");
  }
  for (size_t group : llvm::seq(groups))
    launches += formatText(
        "\n        _Launch(reads=[{0}\n        ], writes=[{1}\n        ]),",
        printTiles(layout.inputs, group), printTiles(layout.outputs, group));
  llvm::ArrayRef<Scalar> draws = drawScalars(signature);
  std::vector<Parameter> parameters = parametersOf(program, signature);
  return text +
         formatText(
             R"(_KERNEL = _Kernel(
    "{0}", "{1}", _HEADER, fp32_dst={2}, full_dst={3},
    width={4}, call_columns={5}, whole_spans={6},
    launches=[{7}],
    scalars={8},
    draw_scalars={9},
    takes_place={10}, seeds_generator={11})
)",
             signature.name, chipName(program.chip),
             spell(layout.mode == DstMode::FP32), spell(!fitsHalfOfDst(layout)),
             signature.options.width, layout.columns, spell(layout.takesSpans),
             launches,
             spellScalars(
                 llvm::ArrayRef(signature.scalars).drop_back(draws.size())),
             spellScalars(draws),
             spell(!parameters.empty() && !parameters.back().isPrepared),
             spell(program.drawsFromPrng));
}

/// Shapes can say which digits of the row a tensor lacks, but not their order.
bool isBroadcastByShape(const View &view) {
  int64_t above = INT64_MAX;
  return llvm::all_of(view.rowMap, [&](const RowTerm &term) {
    return term.divisor.names.empty() && term.extent.names.empty() &&
           term.divisor.factor < std::exchange(above, term.divisor.factor);
  });
}

Status checkCanBeOp(const DstLayout &layout, const Signature &signature) {
  if (layout.inputs.empty())
    return unsupported("a ttnn op needs an input, to give it a shape");
  size_t tiles = layout.tilesOf(layout.inputs).size() +
                 layout.tilesOf(layout.outputs).size();
  if (tiles > kMaxTiles)
    return unsupported(formatText("a ttnn op moves at most {0} tiles for each "
                                  "call, and this kernel needs {1}",
                                  kMaxTiles, tiles));
  for (const View &view : signature.views) {
    if (!isBroadcastByShape(view))
      return unsupported(
          formatText("a ttnn op broadcasts by its tensors' shapes, and cannot "
                     "follow the row "
                     "map of {0}, which transposes or has run-time sizes",
                     quote(view.name)));
    if (llvm::any_of(view.heads,
                     [](const HeadGroup &group) { return group.name.empty(); }))
      return unsupported(
          formatText("a ttnn op needs a tensor of {0} for each group of heads",
                     quote(view.name)));
  }
  return {};
}

} // namespace

Result<std::string> printTtnnOp(const TileProgram &program,
                                const Signature &signature, CallCost cost) {
  LW_TRY(checkCanBeOp(program.layout, signature));
  OpPrinter printer(program, signature);
  std::string header = printHeader(program, signature, cost);
  llvm::StringRef pragma = "#pragma once\n\n";
  header.erase(header.find(pragma), pragma.size());

  std::string text = formatText(
      R"("""{0} as a ttnn op, for {1}. Generated by Lanewise.

The function comes first. Then come its checks, its program, and the sources of
the program's three kernels.
"""

import math
import numbers
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn

__all__ = ["{2}"]


)",
      signature.name, chipName(program.chip), avoid(signature.name, kGlobals));
  text += llvm::StringRef(printer.printFunction()).rtrim();
  text += afterImports(kArguments).rtrim();
  text += afterImports(kProgram);
  for (auto [name, source] :
       {std::pair<const char *, llvm::StringRef>("WALK", kWalk),
        {"MOVE", kMove},
        {"COMPUTE", kCompute},
        {"HEADER", header}})
    text += formatText("\n\n_{0} = r\"\"\"\n{1}\"\"\"\n", name, source);
  return text + "\n" + printer.printDescription();
}

} // namespace lanewise::tensix
