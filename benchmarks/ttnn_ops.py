"""Counts what whole ttnn ops run, beside the vendor's ops that they replace.

    ttnn_ops.py wormhole|blackhole [REGEX]

It runs under tests/targets/tensix/op/Inputs/current_ttnn.py, with `lanewise`
on the PATH. ttsim has no timing, so this needs a copy of it that counts.
docs/tt-metal.md says what that copy's `libttsim_counters` must give.
"""

import ctypes
import os
import re
import subprocess
import sys
import timeit
import unittest.mock
from collections.abc import Callable, Iterator
from typing import Any

import torch
import ttnn

Step = Callable[[], Any]
Case = tuple[str, Step, Step]

CHIP = sys.argv[1]
DEVICE = ttnn.open_device(device_id=0)
GRID = DEVICE.compute_with_storage_grid_size()
SIMULATOR = ctypes.CDLL(os.environ["TT_METAL_SIMULATOR"])
CORES, COUNTERS = 256, 16
MOVERS, THREADS, TRANSFERS = [0, 4], [1, 2, 3, 5, 6, 7], 8


def take_counters() -> Any:
    counters = (ctypes.c_uint64 * (CORES * COUNTERS))()
    ttnn.synchronize_device(DEVICE)
    SIMULATOR.libttsim_counters(counters)
    return torch.tensor(list(counters)).view(CORES, COUNTERS)


def count(step: Step) -> list[int]:
    """The busiest mover's and compute thread's instructions, each summed over
    the step's ops, and the NoC transfers of all cores."""
    take_counters()
    totals = torch.zeros(COUNTERS, dtype=torch.int64)
    call = ttnn.decorators.FastOperation.__call__

    def counted(*arguments: Any, **keys: Any) -> Any:
        result = call(*arguments, **keys)
        counters = take_counters()
        totals[0] += counters[:, MOVERS].max()
        totals[1] += counters[:, THREADS].max()
        totals[2] += counters[:, TRANSFERS].sum()
        return result

    with unittest.mock.patch.object(ttnn.decorators.FastOperation, "__call__",
                                    counted):
        step()
    return list(totals[:3].tolist())


def time_in_python(step: Step) -> float:
    """Microseconds of a repeated call, less ttnn.generic_op itself."""
    with unittest.mock.patch.object(ttnn, "generic_op", lambda *_: None):
        return min(timeit.repeat(step, number=10, repeat=50)) * 1e5


def op(words: str) -> Any:
    scope: dict[str, Any] = {"__name__": __name__}
    exec(subprocess.check_output(["lanewise", "emit", *words.split(),
                                  "--target", CHIP, "--emit", "ttnn"]), scope)
    return scope[scope["__all__"][0]]


def put(*shape: int, memory: Any = None) -> Any:
    return ttnn.from_torch(torch.randn(shape).bfloat16(), device=DEVICE,
                           layout=ttnn.TILE_LAYOUT, memory_config=memory)


def shards(layout: str, height: int, width: int, x: int, y: int) -> Any:
    cores = ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(x - 1, y - 1))
    return ttnn.MemoryConfig(
        getattr(ttnn.TensorMemoryLayout, f"{layout}_SHARDED"),
        ttnn.BufferType.L1,
        ttnn.ShardSpec(ttnn.CoreRangeSet([cores]), (height, width),
                       ttnn.ShardOrientation.ROW_MAJOR))


def activations() -> Iterator[Case]:
    rows = 32 * GRID.x * GRID.y
    a, b, dy = (put(rows, 256) for _ in range(3))
    bias = put(1, 256)
    silu, add = op("silu"), op("expr body=a+b")
    yield "SiLU, 8 tiles a core", lambda: silu(a), lambda: ttnn.silu(a)
    yield "a + b", lambda: add(a, b), lambda: ttnn.add(a, b)
    gelu = op("gelu bias=true")
    yield ("GELU with a bias", lambda: gelu(a, bias),
           lambda: ttnn.gelu(ttnn.add(a, bias)))
    back_gelu = op("gelu bias=true backward=true no_gradient=bias")
    yield ("GELU with a bias, backward", lambda: back_gelu(a, bias, dy),
           lambda: ttnn.gelu_bw(dy, ttnn.add(a, bias)))

    def vendor_swiglu(gate: Any, up: Any) -> Any:
        return ttnn.mul(gate, up,
                        input_tensor_a_activations=[ttnn.UnaryOpType.SILU])

    swiglu = op("silu_and_mul gating=tensors")
    yield "SwiGLU", lambda: swiglu(a, b), lambda: vendor_swiglu(a, b)
    back = op("silu_and_mul gating=tensors backward=true")
    yield ("SwiGLU, backward", lambda: back(a, b, dy),
           lambda: (ttnn.silu_bw(ttnn.mul(dy, b), a), vendor_swiglu(a, dy)))
    memory = shards("WIDTH", 32, 256, 8, 7)
    gate, up = put(32, 14336, memory=memory), put(32, 14336, memory=memory)
    yield ("SwiGLU, 32 by 14,336 on 56 shards", lambda: swiglu(gate, up),
           lambda: vendor_swiglu(gate, up))

    def vendor_clamped() -> Any:
        """The weights have been split, so the gate and up come apart."""
        gate = ttnn.clamp(a, max=7.0)
        sigmoid = ttnn.UnaryWithParam(ttnn.UnaryOpType.SIGMOID, 4.0, 0.0)
        active = ttnn.mul(gate, ttnn.mul(gate, 1.702),
                          input_tensor_b_activations=[sigmoid])
        return ttnn.mul(active, ttnn.add(ttnn.clamp(b, -7.0, 7.0), 1.0))

    clamped, both = op("swiglu_clamped gating=interleaved"), put(rows, 512)
    yield "gpt-oss's interleaved gating", lambda: clamped(both), vendor_clamped


def ropes() -> Iterator[Case]:
    rope = op("rope head_dim=128 pairing=adjacent")
    turn = ttnn.experimental.rotary_embedding_llama
    q, cos, sin = put(1, GRID.x, 32 * GRID.y, 128), *(
        put(1, 1, 32 * GRID.y, 128) for _ in range(2))
    matrix = put(1, 1, 32, 32)
    yield ("prefill RoPE, 4 tiles a core", lambda: rope(q, None, cos, sin),
           lambda: turn(q, cos, sin, matrix, is_decode_mode=False))
    memory = shards("HEIGHT", 32, 128, 8, 4)
    heads = [put(1, 32, count, 128, memory=memory) for count in (32, 8)]
    tables = [put(1, 32, 1, 128, memory=memory) for _ in range(2)]
    matrices = put(1, 1, 1024, 32, memory=shards("HEIGHT", 32, 32, 8, 4))
    yield ("decode RoPE of q and k, a user a core",
           lambda: rope(*heads, *tables),
           lambda: [turn(each, *tables, matrices, is_decode_mode=True)
                    for each in heads])
    normed = op("rope head_dim=128 pairing=adjacent qk_norm=rms")
    weight = put(1, 128)
    yield ("prefill RoPE with a norm",
           lambda: normed(q, None, weight, None, cos, sin),
           lambda: turn(ttnn.rms_norm(q, weight=weight), cos, sin, matrix,
                        is_decode_mode=False))


def rows() -> Iterator[Case]:
    rms, softmax = op("rms_norm"), op("softmax")
    short, gain = put(32, 128), put(1, 128)
    yield ("RMS norm, 32 by 128", lambda: rms(short, gain),
           lambda: ttnn.rms_norm(short, weight=gain))
    x, weight = put(32, 4096), put(1, 4096)
    yield ("RMS norm, 32 by 4,096", lambda: rms(x, weight),
           lambda: ttnn.rms_norm(x, weight=weight))
    yield "softmax, the same", lambda: softmax(x), lambda: ttnn.softmax(x, -1)
    one = shards("WIDTH", 32, 32, 1, 1).shard_spec.grid
    yield ("RMS norm, the same on one core", lambda: rms(x, weight, cores=one),
           lambda: ttnn.rms_norm(x, weight=weight))
    yield ("softmax, the same on one core", lambda: softmax(x, cores=one),
           lambda: ttnn.softmax(x, -1))
    spread = put(32, 4096, memory=shards("WIDTH", 32, 128, 8, 4))
    config = ttnn.LayerNormShardedMultiCoreProgramConfig(
        compute_with_storage_grid_size=(8, 4), subblock_w=4, block_h=1,
        block_w=4, inplace=False)
    yield ("RMS norm, the same on 32 shards", lambda: rms(spread, weight),
           lambda: ttnn.rms_norm(spread, weight=weight, program_config=config,
                                 memory_config=spread.memory_config()))


def main() -> None:
    # ttsim stops at the vendor's SiLU on Blackhole.
    has_vendor = CHIP == "wormhole"
    print("| Op | Busiest mover | Busiest compute thread | NoC transfers "
          "| Python, µs |\n|---|---|---|---|---|")
    for cases in activations, ropes, rows:
        for name, ours, theirs in cases():
            if not re.search("".join(sys.argv[2:]), name):
                continue
            counts = [count(step) for step in (ours, theirs)[:1 + has_vendor]]
            cells = (" / ".join(f"{each:,}" for each in pair)
                     for pair in zip(*counts))
            print(f"| {name} | {' | '.join(cells)} "
                  f"| {time_in_python(ours):.0f} |")
    ttnn.close_device(DEVICE)


main()
