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
    "Any Mapping NotImplemented Sequence TypeError ValueError all any "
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

/// A tensor as the op's caller holds it.
struct OpTensor {
  OpTensor() = default;
  OpTensor(const View &view, size_t group, const Signature &signature);

  const View *view = nullptr;
  /// As `_Tensor` in arguments.py has them.
  std::string rows, columns;
  /// For people.
  std::string shape;
};

OpTensor::OpTensor(const View &view, size_t group, const Signature &signature)
    : view(&view) {
  Layout maps = layoutOf(signature);
  const IndexMap &map = *maps.find(view.name, group);
  bool isShared = !map.group && !maps.heads.empty();
  if (map.lookup)
    rows = "table";
  else if (!map.has(Source::Row))
    rows = "one";
  else
    rows =
        view.isWritten() || (map.isDense() && !isShared) ? "same" : "broadcast";
  int64_t channels = map.channels.total;
  if (channels == 0)
    channels = map.has(Source::Channel) ? view.parts() * signature.options.width
                                        : map.sharingColumns() == 0;
  std::string last = std::to_string(channels);
  columns = "channels=" + last;
  if (map.sharingColumns() > 1) {
    columns = formatText("group={0}", map.sharingColumns());
    last = formatText("width / {0}", map.sharingColumns());
  } else if (channels == 0) {
    columns = formatText("parts={0}", view.parts());
    last = view.parts() == 1 ? "width" : "2 * width";
  }
  shape = rows == "one" ? "[" + last + "]" : "[..., rows, " + last + "]";
  if (rows == "table")
    shape += ", a row for each position";
  if (rows == "table" || rows == "broadcast")
    shape += ", broadcast";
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
  size_t groups;
  /// In the order of the arguments.
  llvm::MapVector<std::string, OpTensor, std::map<std::string, unsigned>>
      tensors;
};

OpPrinter::OpPrinter(const TileProgram &program, const Signature &signature)
    : program(program), signature(signature),
      groups(std::max<size_t>(1, layoutOf(signature).heads.size())) {
  for (const View &view : signature.views)
    for (size_t group : llvm::seq(view.holdsIndices() ? 0 : groups))
      for (unsigned part : llvm::seq(view.parts()))
        tensors[tensorOf(view, part, group, signature)] = {view, group,
                                                           signature};
}

std::string OpPrinter::printDocstring() const {
  std::string text = formatText(
      "    \"\"\"Runs {0} on tiled tensors, interleaved or sharded.\n\n",
      signature.name);
  for (const auto &[name, tensor] : tensors)
    text +=
        formatText("    {0,-8} {1,-10} {2} {3}\n", nameOf(tensor.view->role),
                   name, nameOf(tensor.view->type), tensor.shape);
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
  for (const auto &[name, tensor] : tensors) {
    if (tensor.view->isRead())
      take(name, "");
    if (tensor.view->isWritten())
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
  for (const auto &[name, tensor] : tensors)
    text +=
        formatText("_t_{0} = _Tensor(\"{0}\", \"{1}\", \"{2}\", {3})\n", name,
                   nameOf(tensor.view->type), tensor.rows, tensor.columns);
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

Status checkCanBeOp(const DstLayout &layout, const Signature &signature) {
  if (layout.inputs.empty())
    return unsupported("a ttnn op needs an input, to give it a shape");
  size_t tiles = layout.tilesOf(layout.inputs).size() +
                 layout.tilesOf(layout.outputs).size();
  if (tiles > kMaxTiles)
    return unsupported(formatText("a ttnn op moves at most {0} tiles for each "
                                  "call, and this kernel needs {1}",
                                  kMaxTiles, tiles));
  for (const View &view : signature.views)
    if (llvm::any_of(view.heads,
                     [](const HeadGroup &group) { return group.name.empty(); }))
      return unsupported(
          formatText("a ttnn op needs a tensor of {0} for each group of heads",
                     quote(view.name)));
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
from collections.abc import Mapping, Sequence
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
