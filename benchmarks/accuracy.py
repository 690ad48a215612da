#!/usr/bin/env python3
"""Remakes the table and the plots of docs/accuracy.md.

It stops if any kernel breaks the numerical contract.
"""
import argparse
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from markers import replace_between
from sfpu import ask

ROOT = Path(__file__).parent.parent
KERNELS = """exp sigmoid tanh silu gelu softplus softcap silu_and_mul rope
    dropout""".split()
TYPES = ("bf16", "f32")
FAMILIES = {
    "AMD": ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"),
    "NVIDIA": ("sm_80", "sm_90"),
    "SFPU": ("wormhole", "blackhole"),
    "CPU": ("cpu",),
}
PLOTS = [("sigmoid", "bf16", "wormhole"), ("gelu", "f32", "gfx942"),
         ("tanh_via_exp2", "bf16", "gfx942")]


def worst_error(lanewise: str, kernel: list[str],
                targets: tuple[str, ...]) -> str:
    reports = [ask([lanewise, "check", *kernel, "--target", target, "--json"])
               for target in targets]
    # In f32, a sum's allowance is wider than 8 ULP, so it is the measure.
    if kernel == ["rope", "dtype=f32"]:
        return f"{max(each['max_allowance_share'] for each in reports):.0%}"
    return f"{max(each['max_ulp'] for each in reports):.2f}"


def measure_errors(lanewise: str, name: str) -> list[str]:
    return [worst_error(lanewise, [name, f"dtype={dtype}"], targets)
            for dtype in TYPES for targets in FAMILIES.values()]


def tabulate(headings: list[str], kernels: list[str],
             measure: Callable[[str], list[str]]) -> str:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [[f"`{name}`", *cells]
                for name, cells in zip(kernels, pool.map(measure, kernels))]
    return "\n".join(
        "| " + " | ".join(row) + " |" for row in
        [["Kernel", *headings], ["---"] * (1 + len(headings)), *rows])


def draw_plots(lanewise: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, dtype, target in PLOTS:
        path = folder / f"{name}-{dtype}-{target}.svg"
        status = subprocess.run(
            [lanewise, "check", name, f"dtype={dtype}", "--target", target,
             "--plot", str(path)], stdout=subprocess.DEVNULL).returncode
        if status != (1 if name == "tanh_via_exp2" else 0):
            raise SystemExit(f"{name} on {target}: exit status {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=KERNELS,
                        metavar="KERNEL", help="default: all of the table's")
    parser.add_argument("--lanewise", metavar="PATH",
                        default=str(ROOT / "build/bin/lanewise"))
    parser.add_argument("--page", type=Path, default=ROOT / "docs/accuracy.md")
    options = parser.parse_args()

    errors = tabulate(
        [f"{dtype} {family}" for dtype in TYPES for family in FAMILIES],
        options.kernels, partial(measure_errors, options.lanewise))
    draw_plots(options.lanewise, options.page.parent / "accuracy")
    replace_between(options.page, "errors", errors)


if __name__ == "__main__":
    main()
