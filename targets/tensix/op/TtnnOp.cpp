// Writes what is particular to a kernel: its function, and where its tiles come
// from. The Python and C++ files of this folder are the rest of every op.

#include "targets/tensix/op/TtnnOp.h"

#include "ir/layout/IndexMap.h"
#include "runtime/Abi.h"
#include "support/Text.h"
#include "targets/tensix/op/Steps.h"
#include "targets/tensix/output/TileSources.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace lanewise::tensix {
namespace {

/// Each uses only what comes before it.
constexpr llvm::StringLiteral kModules[] = {
#include "targets/tensix/op/description.py.inc"
    ,
#include "targets/tensix/op/arguments.py.inc"
    ,
#include "targets/tensix/op/ports.py.inc"
    ,
#include "targets/tensix/op/results.py.inc"
    ,
#include "targets/tensix/op/sums.py.inc"
    ,
#include "targets/tensix/op/work.py.inc"
    ,
#include "targets/tensix/op/source.py.inc"
    ,
#include "targets/tensix/op/movers.py.inc"
    ,
#include "targets/tensix/op/compute.py.inc"
    ,
#include "targets/tensix/op/program.py.inc"
    ,
#include "targets/tensix/op/call.py.inc"
};

constexpr std::pair<const char *, llvm::StringLiteral> kHeaders[] = {
    {
        "WALK",
#include "targets/tensix/op/walk.h.inc"
    },
    {
        "MOVE",
#include "targets/tensix/op/move.h.inc"
    },
    {
        "COMPUTE",
#include "targets/tensix/op/compute.h.inc"
    },
    {
        "DST",
#include "targets/tensix/op/dst.h.inc"
    },
    {
        "GATHER",
#include "targets/tensix/op/gather.h.inc"
    },
    {
        "SUMS",
#include "targets/tensix/op/sums.h.inc"
    },
    {
        "EXCHANGE",
#include "targets/tensix/op/exchange.h.inc"
    },
};

/// Wormhole has this many circular buffers.
constexpr size_t kMaxTiles = 32;

constexpr llvm::StringLiteral kKeywords =
    "False None True as assert async await def del elif except finally from "
    "global import in is lambda nonlocal pass raise with yield";
constexpr llvm::StringLiteral kOptions =
    "cores dtype layout memory_config output_tensor";
/// What those files take from the module's scope, with what the methods that
/// `dataclass` writes for them take.
constexpr llvm::StringLiteral kGlobals =
    "Any Callable Counter Iterator Mapping NotImplemented Sequence TypeError "
    "ValueError all any cached_property contextmanager dataclass dict divmod "
    "enumerate hasattr hash isinstance iter itertools len list map math max "
    "min next numbers property range replace repr set sorted staticmethod str "
    "sum super "
    "ttnn tuple type zip";

/// Python's own way around a name that is taken is a trailing underscore.
std::string avoid(const std::string &name, llvm::StringRef others) {
  bool isTaken = llvm::is_contained(llvm::split(kKeywords, ' '), name) ||
                 llvm::is_contained(llvm::split(others, ' '), name);
  return isTaken ? name + "_" : name;
}

llvm::StringRef afterImports(llvm::StringRef module) {
  return module.substr(module.find("\n\n\n"));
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

/// Its caller has looked up a table's rows, and a row map is a broadcast.
bool hasRows(const IndexMap &map) { return map.lookup || map.has(Source::Row); }

/// The last dimension of a tensor, as Python in `width`.
std::string spellLastSize(const IndexMap &map) {
  bool hasColumns = map.has(Source::Channel) || map.has(Source::Column);
  return hasColumns ? map.dimensions.back().size.print("_") : "1";
}

class OpPrinter {
public:
  explicit OpPrinter(const Signature &signature);

  std::string printFunction() const;
  std::string printDescription(llvm::ArrayRef<Routine> routines) const;

private:
  std::string printDocstring() const;
  std::string nameParameter(const std::string &name) const;
  bool hasTables() const {
    return llvm::any_of(maps.tensors, [](const IndexMap &map) {
      return map.lookup.has_value();
    });
  }

  const Signature &signature;
  Layout maps;
  /// In the order of the arguments.
  llvm::MapVector<std::string, const IndexMap *,
                  std::map<std::string, unsigned>>
      tensors;
};

OpPrinter::OpPrinter(const Signature &signature)
    : signature(signature), maps(layoutOf(signature)) {
  for (const IndexMap &map : maps.tensors)
    for (unsigned part : llvm::seq(map.holdsIndices ? 0 : map.channels.parts))
      tensors[tensorOf(signature.views[map.view], part, map.group.value_or(0),
                       signature)] = &map;
}

std::string OpPrinter::printDocstring() const {
  std::string text = formatText(
      "    \"\"\"Runs {0} on tiled tensors, interleaved or sharded.\n\n",
      signature.name);
  for (const auto &[name, map] : tensors)
    text +=
        formatText("    {0,-8} {1,-10} {2} [{3}{4}]{5}\n", nameOf(map->role),
                   name, nameOf(map->type), hasRows(*map) ? "..., rows, " : "",
                   llvm::StringRef(spellLastSize(*map)).ltrim('_'),
                   map->lookup ? ", a row for each position" : "");
  text += R"(
    Inputs broadcast as in NumPy. A float tensor may also be of a narrower type,
    and a bool is 1.0 or 0.0 in bfloat16. It returns what it writes. New tensors
    take their type and memory from the first input, unless `dtype`,
    `memory_config` or `output_tensor` is given. `cores` is a CoreRangeSet to
    run on, in place of all.
)";
  if (hasTables())
    text += "    `layout` is that of the tables: \"prefill\", \"decode\" or "
            "\"blocks\".\n";
  return text + "    \"\"\"\n";
}

/// No name of a kernel has two underscores in a row, so the second is enough.
std::string OpPrinter::nameParameter(const std::string &name) const {
  std::string other =
      name == "layout" && !hasTables() ? name : avoid(name, kOptions);
  bool isTaken = tensors.contains(other) || signature.findScalar(other) ||
                 llvm::is_contained(signature.ignoredScalars, other);
  return other != name && isTaken ? other + "_" : other;
}

std::string OpPrinter::printFunction() const {
  std::vector<std::string> parameters, values;
  auto take = [&](const std::string &name, const std::string &suffix) {
    parameters.push_back(nameParameter(name) + suffix);
    values.push_back(formatText("\"{0}\": {1}", name, nameParameter(name)));
  };
  for (const auto &[name, map] : tensors)
    if (map->role != Role::Output)
      take(name, "");
  parameters.emplace_back("*");
  for (const Scalar &scalar : signature.scalars)
    take(scalar.name,
         !scalar.defaultValue ? ""
         : scalar.type == ElementType::F32
             ? "=" + spellFloat(*scalar.defaultValue)
             : "=" + std::to_string(int64_t(*scalar.defaultValue)));
  for (const std::string &name : signature.ignoredScalars)
    parameters.push_back(nameParameter(name) + "=None");
  if (hasTables())
    parameters.emplace_back("layout=None");
  return formatText(
      "def {0}({1}, dtype=None, memory_config=None, output_tensor=None, "
      "cores=None):\n{2}"
      "    return _run(_KERNEL, {{{3}},\n"
      "                output_tensor, _Options(dtype, memory_config, cores, "
      "{4}))\n",
      avoid(signature.name, kGlobals), llvm::join(parameters, ", "),
      printDocstring(), llvm::join(values, ", "),
      hasTables() ? "layout" : "None");
}

std::string
OpPrinter::printDescription(llvm::ArrayRef<Routine> routines) const {
  const TileProgram &program = routines.front().program;
  std::string text = printCodes(routines) + "\n", results;
  for (const auto &[name, map] : tensors) {
    text += formatText(
        "_t_{0} = _Tensor(\"{0}\", \"{1}\", lambda width: {2}{3}{4}{5})\n",
        name, nameOf(map->type), spellLastSize(*map),
        hasRows(*map) ? "" : ", has_rows=False",
        map->lookup ? ", is_table=True" : "",
        signature.views[map->view].summed ? ", is_summed=True" : "");
    if (map->isWritten())
      results += "\"" + name + "\", ";
  }
  llvm::ArrayRef<Scalar> draws = drawScalars(signature);
  return text +
         formatText(
             R"(_KERNEL = _Kernel(
    "{0}", "{1}", width={2}, results=[{3}],
    {4},
    scalars={5},
    draw_scalars={6},
    seeds_generator={7})
)",
             signature.name, chipName(program.chip), signature.options.width,
             llvm::StringRef(results).rtrim(", "),
             printWork(routines, signature),
             spellScalars(
                 llvm::ArrayRef(signature.scalars).drop_back(draws.size())),
             spellScalars(draws), spellBool(program.drawsFromPrng));
}

/// Shapes can say which digits of the row a tensor lacks, but not their order.
bool isBroadcastByShape(const View &view) {
  int64_t above = INT64_MAX;
  return llvm::all_of(view.rowMap, [&](const RowTerm &term) {
    return term.divisor.names.empty() && term.extent.names.empty() &&
           term.divisor.factor < std::exchange(above, term.divisor.factor);
  });
}

Status checkCanBeOp(llvm::ArrayRef<Routine> routines,
                    const Signature &signature) {
  if (llvm::all_of(routines, [](const Routine &routine) {
        return routine.program.layout.inputs.empty();
      }))
    return unsupported("a ttnn op needs an input, to give it a shape");
  for (const Routine &routine : routines) {
    const DstLayout &layout = routine.program.layout;
    size_t tiles = layout.tilesOf(layout.inputs).size() +
                   layout.tilesOf(layout.outputs).size();
    if (tiles > kMaxTiles)
      return unsupported(formatText("a ttnn op moves at most {0} tiles for "
                                    "each call, and this kernel needs {1}",
                                    kMaxTiles, tiles));
  }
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

Result<std::string> printTtnnOp(llvm::ArrayRef<Routine> routines,
                                const Signature &signature) {
  LW_TRY(checkCanBeOp(routines, signature));
  OpPrinter printer(signature);
  std::string text = formatText(
      R"("""{0} as a ttnn op, for {1}. Generated by Lanewise.

The function comes first. Then come its checks, its program, and the sources of
the program's three kernels.
"""

import itertools
import math
import numbers
import struct
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import ttnn

__all__ = ["{2}"]


)",
      signature.name, chipName(routines.front().program.chip),
      avoid(signature.name, kGlobals));
  text += llvm::StringRef(printer.printFunction()).rtrim();
  for (llvm::StringRef module : kModules)
    text += afterImports(module).rtrim();
  text += "\n";
  for (auto [name, source] : kHeaders)
    text += formatText("\n\n_{0} = r\"\"\"\n{1}\"\"\"\n", name, source);
  return text + "\n" + printer.printDescription(routines);
}

} // namespace lanewise::tensix
