"""Builds SFPI functions with the vendor's compiler, and simulates the words.

Usage: vendor_sfpi.py CHIP KERNELS FOLDER
Every library kernel is tried, and each line of the file KERNELS.
"""
import json
import sys
from pathlib import Path

from function import COUNT, Function, lanewise, library

sys.path.append(str(Path(__file__).parents[2] / "tensix/vendor/Inputs"))
from riscv import Core  # noqa: E402
from toolchain import Toolchain  # noqa: E402

PROGRAM = """
#include <cstdint>
#include "ckernel.h"
%s
namespace ckernel {
volatile uint tt_reg_ptr *instrn_buffer = (volatile uint *)0xFFE40000;
}
using namespace sfpi;
extern "C" void entry() {
  for (int vector = 0; vector < 32; ++vector) {
    %s
    dst_reg++;
  }
}
"""
TILE_ROWS, ROW_CELLS = 64, 16
TILE = TILE_ROWS * ROW_CELLS


def compile_tile(function, chip, folder):
    """The words of a loop over one tile. Each part has its own in Dst."""
    results = [f"y{n}" for n in range(len(function.outputs))]
    call = function.call(
        [f"dst_reg[{32 * n}]" for n in range(len(function.inputs))], results)
    stores = "".join(f"dst_reg[{32 * n}] = {y};"
                     for n, y in enumerate(results))
    (folder / "function.h").write_text(function.source)
    (folder / "program.cpp").write_text(PROGRAM % (
        '#include "function.h"',
        f"vFloat {', '.join(results)}; {call} {stores}"))
    toolchain = Toolchain(chip)
    toolchain.compile(folder / "program.cpp", folder / "program.o",
                      ["-DCOMPILE_FOR_TRISC=1"])
    toolchain.link(folder / "program.o", folder / "program.elf", "entry")
    return Core((folder / "program.elf").read_bytes()).call([])


def simulate(function, words, tiles, chip, folder):
    """`tiles` has the inputs of each run. Gives each run's Dst, and cycles."""
    mode = function.manifest["dst"]["mode"]
    shift = 16 if mode == "bf16" else 0
    cases = [{
        "name": function.line, "dst_mode": mode,
        "words": " ".join(f"{word:08x}" for word in words),
        "init": {"dst": {
            str(start // ROW_CELLS): " ".join(
                f"{bits >> shift:x}"
                for bits in cells[start:start + ROW_CELLS])
            for start in range(0, len(cells), ROW_CELLS)}}} for cells in tiles]
    path = folder / "cases.jsonl"
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    for line in lanewise("simulate", path, "--target", chip).splitlines():
        case = json.loads(line)
        rows = {**case["init"].get("dst", {}), **case["final"].get("dst", {})}
        cells = []
        for row in range(TILE_ROWS * len(function.outputs)):
            numbers = [int(text, 16) << shift
                       for text in rows.get(str(row), "0").split()]
            cells += numbers * (ROW_CELLS // len(numbers))
        yield cells, case["cycles"]


def check(function, chip, folder):
    columns = function.sample()
    tiles = [sum((column[start:start + TILE] for column in columns), [])
             for start in range(0, COUNT, TILE)]
    results = [[] for _ in function.outputs]
    words = compile_tile(function, chip, folder)
    for cells, _ in simulate(function, words, tiles, chip, folder):
        for number, result in enumerate(results):
            result += cells[number * TILE:][:TILE]
    function.compare(columns, results, folder)


if __name__ == "__main__":
    chip, listed, folder = sys.argv[1:]
    for line in library() + Path(listed).read_text().splitlines():
        check(Function(line, chip, "f"), chip, Path(folder))
