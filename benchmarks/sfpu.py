#!/usr/bin/env python3
"""Prints each SFPU kernel's cost and worst error beside Tenstorrent's.

Our cycles are modelled. The vendor's were measured on silicon, and come from
threads in tenstorrent/tt-metal; docs/sfpu-performance.md names them.
"""
import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markers import replace_between

CHIPS = ("wormhole", "blackhole")
# What the vendor's kernels assume and use.
LIKE_VENDOR = ["assume_finite=true", "replay_slots=32"]
# A copy of 96 instructions took 124 cycles on silicon.
CALL_OVERHEAD = 30
HEADINGS = ["Kernel", "Chip", "Cycles", "Words", "Tuned cycles", "Tuned words",
            "Tuned worst ULP", "Vendor's cycles", "Vendor's worst ULP",
            "Tuned speed-up"]


@dataclass
class Row:
    kernel: str
    # For each chip. A "~" marks an estimate or a count of instructions.
    vendor_cycles: tuple[str, str] = ("", "")
    vendor_ulp: str = ""


ROWS = [
    Row("sigmoid", ("~1330", "1247"), "0.87"),
    Row("silu", ("1387", "~1300"), "0.91"),
    Row("exp", ("748", "578"), "0.89"),
    Row("tanh", ("767", "764"), "0.81"),
    Row("gelu_tanh", ("", "2012")),
    Row("gelu", ("", "2847"), "165"),
    Row("silu_and_mul"),
    Row("gelu_tanh_and_mul"),
    Row("gelu_and_mul"),
    Row("rope head_dim=128"),
    Row("rope head_dim=128 pairing=adjacent"),
    Row("dropout rng=hardware", ("~312", "~312")),
    Row("dropout"),
    Row("sigmoid accuracy=fast", ("", "221")),
    Row("tanh accuracy=fast", ("", "160")),
]


def ask(command: list[str]) -> Any:
    return json.loads(subprocess.run(command, check=True, text=True,
                                     stdout=subprocess.PIPE).stdout)


def measure(lanewise: str, row: Row, chip: str) -> list[str]:
    kernel = [*row.kernel.split(), "--target", chip]
    manifest = [lanewise, "emit", "--emit", "manifest", *kernel]
    cost = ask(manifest + LIKE_VENDOR)["cost"]
    default = ask(manifest)["cost"]
    error = ask([lanewise, "check", "--json", *kernel, *LIKE_VENDOR])
    vendor = row.vendor_cycles[CHIPS.index(chip)]
    speed_up = ""
    if vendor:
        ours = cost["cycles_per_tile"] + CALL_OVERHEAD
        speed_up = f"{int(vendor.lstrip('~')) / ours:.2f}"
    return [f"`{row.kernel}`", chip,
            str(default["cycles_per_tile"]), str(default["words_per_tile"]),
            str(cost["cycles_per_tile"]), str(cost["words_per_tile"]),
            f"{float(error['max_ulp']):.3g}",
            vendor, row.vendor_ulp, speed_up]


def format_table(rows: list[list[str]]) -> str:
    rule = ["---"] * len(HEADINGS)
    return "".join("| " + " | ".join(row) + " |\n"
                   for row in [HEADINGS, rule, *rows])


def main() -> None:
    built = Path(__file__).parent.parent / "build/bin/lanewise"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL",
                        help="a kernel and its keys, in quotes (default: all)")
    parser.add_argument("--lanewise", default=str(built), metavar="PATH")
    parser.add_argument("--update", type=Path, metavar="PAGE",
                        help="replace the marked table of this Markdown page")
    options = parser.parse_args()
    known = {row.kernel: row for row in ROWS}
    rows = [known.get(name, Row(name)) for name in options.kernels or known]
    table = format_table([measure(options.lanewise, row, chip)
                          for row in rows for chip in CHIPS])
    print(table, end="")
    if options.update:
        replace_between(options.update, "cycles", table)


if __name__ == "__main__":
    main()
