#!/usr/bin/env python3
"""Counts the vector instructions of the fused and row kernels for AMD's chips,
beside those of the same kernels in Triton.

It needs Triton, but no GPU."""
import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import triton_rows
from markers import replace_between
from triton_kernels import rope_cache, swiglu_fp8, swiglu_mxfp4

WAVE = 64
#: Each chip's own fp8: Lanewise's name, Triton's, and its largest value.
FP8 = {"gfx942": ("e4m3fnuz", "fp8e4b8", 240.0),
       "gfx950": ("e4m3fn", "fp8e4nv", 448.0)}


class Case(NamedTuple):
    keys: str
    kernel: Any
    pointers: dict[str, str]
    constants: dict[str, Any]
    waves: int
    #: How many results a program gives.
    results: int


def row_cases() -> dict[str, Case]:
    """Rows of 4,096, which both give to 128 threads."""
    pointers = {
        **dict.fromkeys(["x", "residual", "weight", "bias", "y", "total", "dy",
                         "dtotal", "dx"], "bf16"),
        **dict.fromkeys(["means", "factors", "dweight", "dbias", "loss",
                         "dloss", "log_sums"], "fp32"), "labels": "i64"}
    kernels: dict[str, tuple[str, dict[str, bool]]] = {
        **{"add_" * adds + name: ("norm", {"CENTRED": centred, "ADDS": adds})
           for adds in (False, True)
           for name, centred in [("rms_norm", False), ("layer_norm", True)]},
        "softmax": ("softmax", {"LOG": False}),
        "log_softmax": ("softmax", {"LOG": True}),
        "cross_entropy": ("cross_entropy", {})}
    passes = {"": "", "_backward": " backward=true save_reductions=true"}
    return {
        name + suffix: Case(name + keys, getattr(triton_rows, kernel + suffix),
                            pointers, {"BLOCK": 4096, **constants}, 2, 4096)
        for name, (kernel, constants) in kernels.items()
        for suffix, keys in passes.items()}


def cases(chip: str) -> dict[str, Case]:
    """Each Triton thread gives as many results as one of Lanewise's."""
    ours, theirs, largest = FP8[chip]
    scaled = {"x": "bf16", "y": theirs, "scale": "fp32"}
    heads = {**dict.fromkeys(["q", "k", "v", "keys", "values", "q_weight",
                              "k_weight"], "bf16"),
             "table": "fp32", "positions": "i64", "slots": "i64"}
    return {
        "swiglu_fp8_group": Case(
            f"silu_and_mul quant=group out_dtype={ours}", swiglu_fp8, scaled,
            {"GROUPS": 32, "SIZE": 128, "LARGEST": largest}, 4, 4096),
        "swiglu_fp8_row": Case(
            f"silu_and_mul quant=row out_dtype={ours}", swiglu_fp8, scaled,
            {"GROUPS": 1, "SIZE": 16384, "LARGEST": largest}, 8, 16384),
        "swiglu_mxfp4": Case(
            "silu_and_mul quant=mx out_dtype=e2m1", swiglu_mxfp4,
            {"x": "bf16", "y": "u8", "scale": "u8"}, {"GROUPS": 128}, 4, 4096),
        "rope_cache": Case("rope kv_cache=paged", rope_cache, heads,
                           {"HEADS": 16, "NORM": False}, 1, 2048),
        "norm_rope_cache": Case("rope kv_cache=paged qk_norm=rms", rope_cache,
                                heads, {"HEADS": 16, "NORM": True}, 1, 2048),
        **row_cases(),
    }


def count_triton(case: Case, chip: str) -> float:
    """Pointers, strides and sizes are promised to be multiples of 16."""
    names = case.kernel.arg_names
    signature = {name: "constexpr" if name in case.constants
                 else "*" + case.pointers[name] if name in case.pointers
                 else "i32" for name in names}
    aligned = {(index,): [["tt.divisibility", 16]]
               for index, name in enumerate(names)
               if name not in case.constants}
    compiled = triton.compile(
        ASTSource(case.kernel, signature, case.constants, aligned),
        target=GPUTarget("hip", chip, WAVE), options={"num_warps": case.waves})
    count = len(re.findall(r"^\tv_", compiled.asm["amdgcn"], re.MULTILINE))
    return count * WAVE * case.waves / case.results


def count_ours(command: str, case: Case, chip: str) -> float:
    manifest = json.loads(subprocess.check_output(
        [command, "emit", *case.keys.split(), "--target", chip,
         "--emit", "manifest"]))
    if manifest["registers"]["scratch_bytes"]:
        raise SystemExit(f"{case.keys} needs scratch memory on {chip}")
    return float(manifest["cost"]["vector_instructions_per_element"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanewise", default="lanewise", help="the command")
    parser.add_argument("--page", type=Path, help="rewrite its table")
    options = parser.parse_args()
    lines = ["| Kernel |" + "".join(f" {chip} | Triton | Ratio |"
                                    for chip in FP8),
             "|---|" + "---:|---:|---:|" * len(FP8)]
    for name in cases("gfx942"):
        lines.append(f"| `{name}` |")
        for chip in FP8:
            ours = count_ours(options.lanewise, cases(chip)[name], chip)
            theirs = count_triton(cases(chip)[name], chip)
            lines[-1] += f" {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |"
    print("\n".join(lines))
    if options.page:
        replace_between(options.page, "triton", "\n".join(lines))


if __name__ == "__main__":
    main()
