#!/usr/bin/env python3
"""Emits all that speed.py and check.py need into a folder. Only this step
needs Lanewise; only those need a GPU and PyTorch."""
import argparse
import json
import struct
import subprocess
from pathlib import Path

from catalog import FUNCTIONS, GENERATORS, KERNELS, MASK_SCALARS, MASK_SHAPE


def write_ones(path: Path, rows: int, width: int) -> None:
    """A safetensors file whose tensor x is bf16 ones."""
    data = struct.pack("<H", 0x3F80) * (rows * width)
    header = json.dumps({"x": {"dtype": "BF16", "shape": [rows, width],
                               "data_offsets": [0, len(data)]}}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lanewise", default="lanewise", help="the command")
    parser.add_argument("--target", default="sm_90")
    options = parser.parse_args()
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)

    def lanewise(command: str, kernel: str, *arguments: str | Path) -> None:
        subprocess.run([options.lanewise, command, *KERNELS[kernel].split(),
                        f"name={kernel}", *arguments], check=True)

    for kernel in KERNELS:
        for form, suffix in ("header", "h"), ("manifest", "json"):
            lanewise("emit", kernel, "--target", options.target,
                     "--emit", form, "-o", folder / f"{kernel}.{suffix}")

    for kernel in FUNCTIONS:
        lanewise("emit", kernel, "--target", options.target,
                 "--emit", "source", "-o", folder / f"{kernel}.cuh")

    ones = folder / "ones.safetensors"
    write_ones(ones, *MASK_SHAPE)
    for rng in GENERATORS:
        lanewise("run", f"dropout_{rng}", "--target", "cpu", "--input", ones,
                 "--output", folder / f"dropout_{rng}.safetensors",
                 *(f"--set={key}={value}"
                   for key, value in MASK_SCALARS.items()))


if __name__ == "__main__":
    main()
