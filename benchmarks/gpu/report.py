#!/usr/bin/env python3
"""Turns the figures that speed.py saved into a Markdown table and a chart."""
import argparse
import json
from pathlib import Path

#: Microseconds, by kernel, then tokens, then contender.
Times = dict[str, dict[int, dict[str, float]]]

CHARTED = ["sigmoid", "tanh", "gelu", "mish", "silu_and_mul",
           "gelu_tanh_and_mul", "rope", "dropout", "gelu_dropout"]
#: Each contender's label and colour.
BARS = {"lanewise": ("Lanewise", "#1f6fb2"),
        "compiled": ("torch.compile", "#e69f00"),
        "eager": ("eager PyTorch", "#999999")}
# In pixels. COPY is the length of a bar as fast as the copy.
LEFT, TOP, COPY, BAR, GAP = 150, 60, 480, 13, 12


def table(times: Times, sizes: list[int]) -> str:
    rows = [["Kernel", f"µs, {sizes[-1]:,}",
             *(f"{baseline}, {size:,}" for baseline in ("Copy", "Peer")
               for size in sizes)]]
    rows.append(["---"] + ["---:"] * (len(rows[0]) - 1))
    for kernel, by_size in times.items():
        runs = [by_size[size] for size in sizes]
        shares = [run["copy"] / run["lanewise"] for run in runs]
        shares += [min(run["eager"], run["compiled"]) / run["lanewise"]
                   for run in runs]
        rows.append([f"`{kernel}`", f"{runs[-1]['lanewise']:.0f}",
                     *(f"{share:.2f}" for share in shares)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}'
            '</text>')


def box(x: float, y: float, width: float, colour: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" '
            f'height="{BAR - 1}" fill="{colour}"/>')


def chart(times: Times, size: int, device: str) -> str:
    shapes = [text(LEFT, 20, f"Share of a copy's speed: bf16, {size:,} "
                             f"tokens, {device}")]
    for index, (label, colour) in enumerate(BARS.values()):
        x = LEFT + 130 * index
        shapes += [box(x, 32, BAR, colour), text(x + BAR + 5, 42, label)]
    y = TOP
    for kernel in filter(times.__contains__, CHARTED):
        run = times[kernel][size]
        shapes.append(text(LEFT - 8, y + 2 * BAR - 3, kernel, "end"))
        for contender, (_, colour) in BARS.items():
            share = run["copy"] / run[contender]
            shapes += [box(LEFT, y, COPY * share, colour),
                       text(LEFT + COPY * share + 4, y + 10, f"{share:.2f}")]
            y += BAR
        y += GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + COPY + 60}" '
        f'height="{y}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>', *shapes,
        "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path, help="where to save the chart")
    options = parser.parse_args()
    figures = json.loads(options.json.read_text())
    times: Times = {}
    for row in figures["rows"]:
        by_size = times.setdefault(row["kernel"], {})
        by_size[row["tokens"]] = row["microseconds"]
    sizes = sorted({row["tokens"] for row in figures["rows"]})
    options.svg.write_text(chart(times, sizes[-1], figures["device"]))
    print(table(times, sizes))


if __name__ == "__main__":
    main()
