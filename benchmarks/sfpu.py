#!/usr/bin/env python3
"""Prints each SFPU kernel's cost and worst error beside Tenstorrent's.

Our cycles are modelled. The vendor's were measured on silicon, and come from
threads in tenstorrent/tt-metal; docs/sfpu-performance.md names them.
"""
import argparse
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markers import replace_between

CHIPS = ("wormhole", "blackhole")
# A copy of 96 instructions took 124 cycles on silicon.
CALL_OVERHEAD = 30
HEADINGS = ["Kernel", "Cycles", "Words", "Worst ULP", "With `assume_finite`",
            "Vendor, merged", "Its worst ULP", "Speed-up",
            "Vendor, draft (Blackhole)", "Its error", "Speed-up"]


@dataclass
class Row:
    kernel: str
    # For each chip. A "~" marks an estimate or a count of instructions.
    merged: tuple[str, str] = ("", "")
    merged_error: str = ""
    draft: str = ""
    draft_error: str = ""


ROWS = [
    Row("exp", ("748", "579"), "0.89", "371", "1.43 ULP, no NaN"),
    Row("sigmoid", ("~1330", "~1234"), "0.87", "447", "2 steps"),
    Row("tanh", ("~530", "~530"), "", "375", "2.46 ULP, no NaN"),
    Row("elu", ("", "1231"), "", "487", "1 step"),
    Row("silu", ("1387", "1298"), "0.91", "859", "1.25 ULP"),
    Row("gelu", ("", "2834"), "165", "1519", "2 steps"),
    Row("softplus", ("~1549", "1519"), "", "559", "1.42 ULP"),
    Row("silu_and_mul"),
    Row("expr body=log(x)", ("~840", "")),
    Row("expr body=rsqrt(x)", ("~1098", "")),
    Row("expr body=sqrt(x)"),
    Row("expr body=sin(x)", ("~834", "")),
    Row("expr body=x+sin(a*x)^2/a", ("~1515", "")),
    Row("expr body=erf(x)"),
    Row("expr body=a/b"),
    Row("expr body=pow(x,1.5)"),
    Row("expr body=4*tanh(g/4)*sigmoid(g)*25*tanh(u/25)"),
    Row("quick_gelu backward=true"),
    Row("silu bias=true backward=true"),
    Row("mish backward=true"),
    Row("exp dtype=f32", ("~1280", "~1280"), "0.87"),
    Row("rope head_dim=128", ("", "~160")),
    Row("dropout rng=hardware", ("~312", "~312")),
    Row("dropout"),
    Row("tanh accuracy=fast", ("", "160")),
]
# The vendor's figures for kernels that are measured only on request.
OTHER_ROWS = [
    Row("leaky_relu", ("225", "")),
    Row("gelu_tanh", ("", "2014")),
    Row("mish", ("~1856", "~1728")),
    Row("gelu backward=true", ("", "3809")),
    Row("tanh dtype=f32", ("~1440", "~1344"), "2.8"),
    Row("silu dtype=f32", ("~2016", "~1600")),
    Row("sigmoid accuracy=fast", ("", "221")),
]


def ask(command: list[str]) -> Any:
    return json.loads(subprocess.run(command, check=True, text=True,
                                     stdout=subprocess.PIPE).stdout)


def speed_up(vendor: str, cycles: int) -> str:
    """In bold where the vendor's is faster."""
    if not vendor:
        return ""
    ratio = int(vendor.lstrip("~")) / (cycles + CALL_OVERHEAD)
    return f"{ratio:.2f}" if ratio >= 1 else f"**{ratio:.2f}**"


def pair(values: Iterable[object]) -> str:
    texts = [str(value) for value in values]
    return " / ".join(text or "-" for text in texts) if any(texts) else ""


def measure(lanewise: str, row: Row) -> list[str]:
    def on_chips(*words: str) -> list[Any]:
        return [ask([lanewise, words[0], *row.kernel.split(), *words[1:],
                     "--target", chip]) for chip in CHIPS]

    def costs(*keys: str) -> list[Any]:
        return [manifest["cost"]
                for manifest in on_chips("emit", *keys, "--emit", "manifest")]

    default = costs()
    cycles = [cost["cycles_per_tile"] for cost in default]
    return [f"`{row.kernel}`", pair(cycles),
            pair(cost["words_per_tile"] for cost in default),
            pair(f"{float(report['max_ulp']):.3g}"
                 for report in on_chips("check", "--json")),
            pair(cost["cycles_per_tile"]
                 for cost in costs("assume_finite=true")),
            pair(row.merged), row.merged_error,
            pair(map(speed_up, row.merged, cycles)),
            row.draft, row.draft_error, speed_up(row.draft, cycles[1])]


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
    known = {row.kernel: row for row in ROWS + OTHER_ROWS}
    rows = [known.get(name, Row(name)) for name in options.kernels] or ROWS
    table = format_table([measure(options.lanewise, row) for row in rows])
    print(table, end="")
    if options.update:
        replace_between(options.update, "cycles", table)


if __name__ == "__main__":
    main()
