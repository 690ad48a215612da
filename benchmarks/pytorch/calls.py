#!/usr/bin/env python3
"""Times an op's call on the host, and its first call, beside its peers'."""
import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton

import lanewise.torch
from op_cases import liger, rms_norm

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402
from triton_kernels import silu_and_mul  # noqa: E402

TOKENS, WIDTH, BLOCK = 16, 14336, 1024
CALLS, ROUNDS = 200, 101


def in_triton(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(TOKENS, WIDTH)
    silu_and_mul[triton.cdiv(WIDTH, BLOCK), TOKENS](x, y, WIDTH, BLOCK)
    return y


def in_torch(x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, dim=-1)
    return torch.nn.functional.silu(gate) * up


#: What makes each contender's function. That counts towards its first call.
CONTENDERS: dict[str, Callable[[], Any]] = {
    "a native op, `torch.sigmoid`": lambda: torch.sigmoid,
    "Lanewise": lambda: lanewise.torch.op("silu_and_mul"),
    "Triton": lambda: in_triton,
    "torch.compile": lambda: torch.compile(in_torch),
}


def make_input() -> torch.Tensor:
    x = torch.randn(TOKENS, 2 * WIDTH, dtype=torch.bfloat16, device="cuda")
    torch.cuda.synchronize()
    return x


def time_in_turns(calls: dict[str, Callable[[], Any]],
                  rounds: int = ROUNDS) -> dict[str, float]:
    """Median microseconds. Contenders take turns, so drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS):
                call()
            times[name].append(1e6 * (time.perf_counter() - start) / CALLS)
    return {name: statistics.median(each) for name, each in times.items()}


def time_calls() -> dict[str, float]:
    x = make_input()
    functions = {name: make() for name, make in CONTENDERS.items()}
    for function in list(functions.values())[1:]:
        torch.testing.assert_close(function(x), in_torch(x.float()).bfloat16())
    return time_in_turns({name: functools.partial(function, x)
                          for name, function in functions.items()})


def time_gradients() -> list[str]:
    """A table for an RMS norm whose input and weight need gradients."""
    x, weight = leaves = [
        torch.randn(shape, dtype=torch.bfloat16, device="cuda",
                    requires_grad=True) for shape in [(TOKENS, 4096), (4096,)]]
    given = torch.randn_like(x)
    calls: dict[str, Callable[[], Any]] = {
        "a native op, `torch.rms_norm`": functools.partial(
            torch.rms_norm, x, [4096], weight, 1e-6),
        "Lanewise": functools.partial(lanewise.torch.op("rms_norm"), *leaves),
        "Lanewise, a function": functools.partial(lanewise.torch.op(rms_norm),
                                                  *leaves),
        "Liger": functools.partial(liger("rms_norm", 1e-6), *leaves)}

    def with_backward(call: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(call(), leaves, given)

    forward = time_in_turns(calls, rounds=21)
    both = time_in_turns({name: with_backward(call)
                          for name, call in calls.items()}, rounds=11)
    return ["| With gradients | Forward (µs) | And backward (µs) |",
            "|---|---:|---:|",
            *(f"| {name} | {forward[name]:.1f} | {both[name]:.0f} |"
              for name in calls)]


def time_new_row_counts() -> tuple[float, float]:
    """Median microseconds of a repeated row count, and of one never seen."""
    swiglu = lanewise.torch.op("silu_and_mul")
    # The rows are short, so that the GPU keeps up with the host.
    x = torch.randn(CALLS * ROUNDS, 16, dtype=torch.bfloat16, device="cuda")
    swiglu(x)
    repeated: list[float] = []
    new: list[float] = []
    for first in range(1, len(x), CALLS):
        for times, step in [(repeated, 0), (new, 1)]:
            inputs = [x[:first + step * call] for call in range(CALLS)]
            torch.cuda.synchronize()
            start = time.perf_counter()
            for each in inputs:
                swiglu(each)
            times.append(1e6 * (time.perf_counter() - start) / CALLS)
    return statistics.median(repeated), statistics.median(new)


def time_first_call(name: str) -> float:
    """Milliseconds until the result is there."""
    x = make_input()
    start = time.perf_counter()
    CONTENDERS[name]()(x)
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


def time_in_new_process(name: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        caches = dict.fromkeys(["CUDA_CACHE_PATH", "TRITON_CACHE_DIR",
                                "TORCHINDUCTOR_CACHE_DIR"], empty)
        return float(subprocess.check_output(
            [sys.executable, __file__, "--first-call", name],
            env=os.environ | caches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, help="rewrite its table")
    parser.add_argument("--first-call", choices=CONTENDERS,
                        help="print only this one's first call")
    parser.add_argument("--quick", action="store_true",
                        help="only print the repeated calls, without "
                        "torch.compile")
    options = parser.parse_args()
    if options.first_call:
        return print(time_first_call(options.first_call))
    if options.quick:
        del CONTENDERS["torch.compile"]
        return print(time_calls(), *time_gradients(), sep="\n")
    lines = ["| | A call (µs) | The first call (ms) |", "|---|---:|---:|"]
    for name, call in time_calls().items():
        first = time_in_new_process(name)
        lines.append(f"| {name} | {call:.1f} | {first:,.0f} |")
    repeated, new = time_new_row_counts()
    lines += ["", f"On short rows, a call takes {new:.1f} µs with a row count "
              f"that is new, and {repeated:.1f} µs with one that is repeated.",
              "", *time_gradients()]
    print("\n".join(lines))
    if options.page:
        replace_between(options.page, "calls", "\n".join(lines))


if __name__ == "__main__":
    main()
