#!/usr/bin/env python3
"""Runs kernels on odd widths and unaligned rows, for compute-sanitizer to
watch. Only they run on the GPU: the data is made and judged on the host."""
import argparse
import itertools
from pathlib import Path

import torch
from torch import Tensor

import reference
from launchers import Launchers

ROWS = 5
WIDTHS = [1, 7, 8, 9, 31, 33, 255, 1003, 3420, 4096]
#: Elements before the first row, and between rows.
LAYOUTS = [(0, 0), (1, 0), (0, 3), (4, 4), (3, 5)]


class Strided:
    """Random rows on the GPU, the last of which ends its allocation."""

    def __init__(self, shape: tuple[int, ...], lead: int, gap: int) -> None:
        strides = [1]
        for extent in shape[:0:-1]:
            strides.insert(0, strides[0] * extent + gap)
        size = lead + 1 + sum((n - 1) * s for n, s in zip(shape, strides))
        self.layout = shape, strides, lead
        self.host = torch.randn(size).bfloat16()
        self.device = self.host.cuda()
        self.before = self.host.as_strided(*self.layout)
        self.rows = self.device.as_strided(*self.layout)

    def after(self) -> Tensor:
        """The rows now. Nothing between them may have changed."""
        memory, expected = self.device.cpu(), self.host.clone()
        rows = memory.as_strided(*self.layout)
        expected.as_strided(*self.layout).copy_(rows)
        if not torch.equal(memory.view(torch.int16),
                           expected.view(torch.int16)):
            raise SystemExit(f"a write outside the rows of {self.layout}")
        return rows


def elementwise(launch: Launchers, kernel: str, width: int, lead: int,
                gap: int) -> float:
    parts = 2 if kernel.endswith("_and_mul") else 1
    x = Strided((ROWS, parts * width), lead, gap)
    y = Strided((ROWS, width), gap, lead)
    launch(kernel, ROWS, width, x=x.rows, y=y.rows, p=0.5, seed=width,
           offset=0, column_offset=0)
    if kernel == "dropout":
        return reference.dropout_error(y.after(), x.before.double(), 0.5)
    return reference.worst(reference.ulps(
        y.after(), reference.activation(kernel, x.before)))


def rope(launch: Launchers, kernel: str, head_dim: int, rotated: int,
         lead: int, gap: int) -> float:
    q = Strided((ROWS, 7, head_dim), lead, gap)
    k = Strided((ROWS, 3, head_dim), gap, lead)
    # The last position is padding, so its token stays as it is. The one before
    # is past the table, and makes NaN.
    table = reference.rope_table(8, rotated)
    positions = torch.tensor([7, 0, 3, 8, -1])
    launch(kernel, ROWS, q=q.rows, k=k.rows, table=table.cuda(),
           positions=positions.cuda())
    angles = table[torch.tensor([7, 0, 3, 0, 0])]
    angles[3] = torch.nan
    return max(reference.rope_error(heads.after(), heads.before, angles)
               for heads in (q, k))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--overrun", action="store_true",
                        help="claim one column too many, to test the watcher")
    options = parser.parse_args()
    launch = Launchers(options.folder)
    if options.overrun:
        x, y = Strided((1, 6), 0, 0), Strided((1, 7), 0, 0)
        launch("sigmoid", 1, 7, x=x.rows, y=y.rows)
        torch.cuda.synchronize()
        return

    errors = [elementwise(launch, kernel, width, *layout)
              for kernel, width, layout in itertools.product(
                  ["sigmoid", "gelu", "silu_and_mul", "dropout"], WIDTHS,
                  LAYOUTS)]
    errors += [rope(launch, *kernel, *layout) for layout in LAYOUTS
               for kernel in [("rope", 128, 128), ("rope_33", 33, 26)]]
    print(f"{len(errors)} launches, worst error {max(errors):.3f} ULP")
    if not max(errors) < 1:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
