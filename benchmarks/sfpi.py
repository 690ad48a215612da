#!/usr/bin/env python3
"""Prints what Tenstorrent's compiler makes of `--emit source`, in cycles.

Both those and the back end's come from Lanewise's simulator. It needs
`lanewise` on the PATH, and LANEWISE_TT_METALIUM as the tests do.
"""
import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from markers import replace_between
from sfpu import CHIPS, pair

KERNELS = ["exp", "sigmoid", "gelu", "silu_and_mul"]


def measure(kernel: str, folder: Path) -> str:
    tests = importlib.import_module("vendor_sfpi")
    theirs, ours = [], []
    for chip in CHIPS:
        function = tests.Function(kernel, chip, "f")
        words = tests.compile_tile(function, chip, folder)
        theirs.append(
            next(tests.simulate(function, words, [[]], chip, folder))[1])
        ours.append(function.manifest["cost"]["cycles_per_tile"])
    ratios = (f"{a / b:.1f}" for a, b in zip(theirs, ours))
    return f"| `{kernel}` | {pair(theirs)} | {pair(ratios)} |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", type=Path, metavar="PAGE",
                        help="replace the marked table of this Markdown page")
    options = parser.parse_args()
    sys.path.append(
        str(Path(__file__).parents[1] / "tests/targets/source/Inputs"))
    with tempfile.TemporaryDirectory() as folder:
        table = "| Kernel | SFPI | Ratio |\n| --- | --- | --- |\n" \
            + "".join(measure(kernel, Path(folder)) for kernel in KERNELS)
    print(table, end="")
    if options.update:
        replace_between(options.update, "sfpi", table)


if __name__ == "__main__":
    main()
