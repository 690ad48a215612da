#!/usr/bin/env python3
"""Writes the figures that speed.py saved into the manual."""
import argparse
import json
import sys
from pathlib import Path

from catalog import FUSED

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

#: Microseconds, by kernel, then tokens, then contender.
Times = dict[str, dict[int, dict[str, float]]]

CHARTED = ["gelu", "silu_and_mul", "rope", "dropout", "gelu_dropout", *FUSED]
SHOWN = ["silu", "gelu_tanh_and_mul", *CHARTED]
#: Each contender's label and colour.
BARS = {"lanewise": ("Lanewise", "#1f6fb2"),
        "compiled": ("torch.compile", "#e69f00"),
        "eager": ("eager PyTorch", "#999999")}
PEERS = {"eager": "eager", "compiled": "torch.compile", "liger": "Liger",
         "flashinfer": "FlashInfer"}
# In pixels. COPY is the length of a bar as fast as the copy.
LEFT, TOP, COPY, BAR, GAP = 150, 60, 480, 13, 12


def table(times: Times, sizes: list[int]) -> str:
    def cell(run: dict[str, float]) -> str:
        best = min(filter(run.__contains__, PEERS), key=run.__getitem__)
        return (f"{run['copy'] / run['lanewise']:.2f} / "
                f"{run[best] / run['lanewise']:.2f} ({PEERS[best]})")

    rows = [["Kernel", *(f"{size:,} tokens" for size in sizes)],
            ["---"] * (1 + len(sizes)),
            *([f"`{kernel}`", *(cell(times[kernel][size]) for size in sizes)]
              for kernel in filter(times.__contains__, SHOWN))]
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
    parser.add_argument("docs", type=Path, help="the manual's folder")
    options = parser.parse_args()
    figures = json.loads(options.json.read_text())
    times: Times = {}
    for row in figures["rows"]:
        by_size = times.setdefault(row["kernel"], {})
        by_size[row["tokens"]] = row["microseconds"]
    sizes = sorted({row["tokens"] for row in figures["rows"]})
    page = options.docs / "performance.md"
    replace_between(page, "speed", table(times, sizes))
    (options.docs / "gpu-speed.svg").write_text(
        chart(times, sizes[-1], figures["device"]))


if __name__ == "__main__":
    main()
