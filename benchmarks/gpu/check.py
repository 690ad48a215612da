#!/usr/bin/env python3
"""Checks the kernels of a prepared folder on an NVIDIA GPU, through their
generated launchers. Exits with 1 if any check fails."""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import cupy
import torch
from safetensors.torch import load_file
from torch import Tensor

import reference
from catalog import GATED, GENERATORS, MASK_SCALARS, MASK_SHAPE, UNARY
from functions import Functions
from launchers import Launchers

HERE = Path(__file__).parent
#: Whether it held, and what was seen.
Findings = Iterator[tuple[bool, str]]


def bf16(*values: float) -> Tensor:
    return torch.tensor(values, dtype=torch.bfloat16)


def unary(launch: Launchers, kernel: str, x: Tensor) -> Tensor:
    y = torch.full_like(x, 123)
    launch(kernel, 1, len(x), x=x[None], y=y[None])
    return y


def every_16_bit_input(launch: Launchers) -> Findings:
    bits = torch.arange(-2 ** 15, 2 ** 15).short()
    for name in UNARY:
        errors = [
            reference.worst(reference.ulps(unary(launch, kernel, x),
                                           reference.activation(name, x)))
            for kernel, x in [(name, bits.view(torch.bfloat16)),
                              (f"{name}_f16", bits.view(torch.float16))]]
        yield (max(errors) < 1,
               f"{name}: bf16 {errors[0]:.3f} ULP, f16 {errors[1]:.3f} ULP")


def source_functions(launch: Launchers) -> Findings:
    """Under fast-math, each gives the bits of the kernel."""
    functions = Functions(launch.folder)
    bits = torch.arange(-2 ** 15, 2 ** 15).short()
    every = bits.view(torch.bfloat16)
    # With these, a factor overflows only if the whole product does.
    ups = torch.randn_like(every)
    ups = 3 * ups + ups.sign()
    inputs = dict.fromkeys(GATED, torch.cat([every, ups]))
    for name in UNARY:
        inputs |= {name: every, f"{name}_f16": bits.view(torch.float16),
                   f"{name}_f32": every.float()}
    for name, x in inputs.items():
        y = functions(name, x)
        kernels = torch.empty_like(y)
        launch(name, 1, len(y), x=x[None], y=kernels[None])
        is_same = (y == kernels) & (y.signbit() == kernels.signbit())
        differing = int((~(is_same | y.isnan() & kernels.isnan())).sum())
        yield differing == 0, f"{name}: {differing} differ from the kernel"
        if x.dtype == torch.bfloat16:
            errors = reference.ulps(y, reference.activation(name, x))
            # Only a kernel with one input promises the limit at infinity.
            worst = reference.worst(errors[~every.isinf() | (name in UNARY)])
            yield worst < 1, f"{name}: {worst:.3f} ULP"


def every_f32_input(launch: Launchers) -> Findings:
    chunk = 2 ** 26
    for name in UNARY:
        worst, at = 0.0, 0.0
        for start in range(-2 ** 31, 2 ** 31, chunk):
            x = torch.arange(start, start + chunk).int().view(torch.float32)
            truth = reference.activation(name, x)
            slack = 5e-5 * truth.abs() * (x < -1) if "gelu" in name else 0
            errors = reference.ulps(unary(launch, f"{name}_f32", x), truth,
                                    slack)
            if reference.worst(errors) > worst:
                worst, at = reference.worst(errors), float(x[errors.argmax()])
        yield worst <= 8, f"{name}: f32 {worst:.2f} ULP at {at!r}"


def dropout_masks(launch: Launchers) -> Findings:
    for rng in GENERATORS:
        cpu = load_file(launch.folder / f"dropout_{rng}.safetensors")
        x = torch.ones(MASK_SHAPE, dtype=torch.bfloat16)
        y, mask = torch.empty_like(x), torch.zeros_like(x, dtype=torch.bool)
        launch(f"dropout_{rng}", *MASK_SHAPE, x=x, y=y, mask=mask,
               **MASK_SCALARS)
        differing = int(((mask.cpu() != cpu["mask"])
                         | (y.cpu() != cpu["y"])).sum())
        yield differing == 0, (f"{rng}: {differing} of {x.numel()} differ "
                               f"from the cpu target; {int(mask.sum())} kept")


def swiglu(launch: Launchers, rows: int, width: int, gate: float,
           up: float) -> Tensor:
    """The results, and one more element, which starts as zero."""
    x = bf16(gate, up).repeat_interleave(width).repeat(rows, 1)
    y = x.new_zeros(rows * width + 1)
    launch("silu_and_mul", rows, width, x=x, y=y[:-1].view(rows, width))
    return y


def sizes_and_addressing(launch: Launchers) -> Findings:
    def close(result: Tensor, *truth: float) -> bool:
        return reference.worst(reference.ulps(
            result, torch.tensor(truth, dtype=torch.float64))) < 1

    y = swiglu(launch, 74900, 14336, 1, 2)
    yield (close(torch.stack(y[:-1].aminmax()), 1.4621172) and not y[-1],
           f"SwiGLU past element 2^31: the last is {float(y[-2])}")

    for width in 3420, 7, 1:
        y = swiglu(launch, 3, width, 2, 3)
        yield (bool((y[:-1] == 5.28125).all()) and not y[-1],
               f"SwiGLU of half width {width}: {y.unique().tolist()}")

    tokens = 65537
    x = (torch.arange(1, 65) / 64).bfloat16().repeat(tokens, 1, 1)
    q, table = x.clone(), reference.rope_table(tokens, 64)
    launch("rope_64", tokens, q=q, k=q[:, :0], table=table,
           positions=torch.arange(tokens))
    last = q[-1, 0, ::32]
    yield (close(last, -0.3681249, -0.3613825)
           and reference.rope_error(q, x, table) < 1,
           f"RoPE on {tokens} tokens: the last has {last.tolist()}")

    x = bf16(1, 2, -2, 3).view(2, 2)
    dx = torch.zeros_like(x)
    launch("swiglu_backward", 2, 1, x=x, dy=bf16(1, 0.5).view(2, 1), dx=dx)
    yield (close(dx.flatten(), 1.855341, 0.73105858, -0.13617637, -0.11920292),
           f"SwiGLU backward: {dx.tolist()}")

    y = torch.empty(1, 2, dtype=torch.float8_e4m3fn)
    launch("swiglu_fp8", 1, 2, x=bf16(30, 30, 20, -20)[None], y=y, scale=1)
    yield (y.float().tolist() == [[448, -448]],
           f"SwiGLU of 600 to fp8: {y.float().tolist()}")


def contexts_and_threads(launch: Launchers) -> Findings:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "contexts")
        launch.compile(HERE / "contexts.c", program, "-lpthread")
        status = subprocess.run([program]).returncode
    yield status == 0, f"a C program with threads and contexts exits {status}"


def stream_order(launch: Launchers) -> Findings:
    """A kernel that starts early must still see what came before it."""
    write_late = cupy.RawKernel((HERE / "write_late.cu").read_text(),
                                "write_late")
    # Vectors, a tail, and single elements.
    for lead, width in (0, 1024), (0, 1023), (1, 1023):
        stale = 0
        for _ in range(20):
            x, y = torch.zeros(1, 1024), torch.zeros(1, 1024)
            write_late((1,), (1024,), (x.data_ptr(),))
            launch("relu_f32", 1, width, x=x[:, lead:], y=y)
            stale += width - int(y.sum())
        yield stale == 0, f"{stale} stale reads of {width} from column {lead}"


def waves(launch: Launchers) -> Findings:
    """Every finite f32 of either sign."""
    for name, function in ("sin", torch.sin), ("cos", torch.cos):
        worst = 0.0
        for start in range(0, 0x7F800000, 2 ** 23):
            x = torch.arange(start, start + 2 ** 23).int().view(torch.float32)
            x = torch.cat([x, -x])
            worst = max(worst, reference.worst(reference.ulps(
                unary(launch, f"{name}_f32", x), function(x.double()),
                2.0 ** -36 * (x.abs() > 1))))
        yield worst <= 8, f"{name}: f32 {worst:.2f} ULP"


def fused_kernels(launch: Launchers) -> Findings:
    for tool in None, "memcheck", "racecheck", "synccheck":
        prefix = ["compute-sanitizer", "--error-exitcode=9", f"--tool={tool}"]
        run = subprocess.run(
            [*(prefix if tool else []), sys.executable,
             HERE / "check_fused.py", launch.folder],
            env={**os.environ, "PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        shown = run.stdout.strip()
        if tool and run.returncode == 0:
            shown = shown.splitlines()[-1]
        yield run.returncode == 0, f"{tool or 'float64'}:\n{shown[-3000:]}"


def sanitizer(launch: Launchers) -> Findings:
    def sanitize(*arguments: str) -> tuple[int, str]:
        # Without PyTorch's pool, each tensor ends where its allocation does.
        run = subprocess.run(
            ["compute-sanitizer", "--error-exitcode=9", "--padding=64",
             sys.executable, HERE / "ragged.py", launch.folder, *arguments],
            env={**os.environ, "PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return run.returncode, run.stdout

    status, log = sanitize()
    yield status == 0, f"odd widths and unaligned rows:\n{log[-2000:]}"
    _, log = sanitize("--overrun")
    yield ("Invalid __global__ read of size 2" in log,
           "a planted read of one element too many must be reported")


CHECKS: dict[str, Callable[[Launchers], Findings]] = {
    check.__name__: check
    for check in [every_16_bit_input, source_functions, every_f32_input,
                  dropout_masks, sizes_and_addressing, contexts_and_threads,
                  stream_order, waves, fused_kernels, sanitizer]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS)
    options = parser.parse_args()
    launchers = Launchers(options.folder)
    failures = 0
    for name in options.only:
        print(name)
        for held, text in CHECKS[name](launchers):
            print(f"  {'ok' if held else 'FAILED':6}  {text}", flush=True)
            failures += not held
    return 1 if failures else 0


if __name__ == "__main__":
    torch.set_default_device("cuda")
    sys.exit(main())
