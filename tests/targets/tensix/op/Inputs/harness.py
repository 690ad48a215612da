"""Runs generated ops under a real ttnn, and compares with `lanewise run`."""
import contextlib
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import traceback
import unittest.mock
from pathlib import Path

import torch
import ttnn

CHIP = sys.argv[1]
TYPES = {torch.bfloat16: "BF16", torch.float32: "F32", torch.int64: "I64",
         torch.int32: "I32", torch.bool: "BOOL"}
IS_CURRENT = hasattr(ttnn, "TensorAccessorArgs")
CHIPS = int(os.environ.get("LANEWISE_MESH", 1))
device = (ttnn.open_mesh_device(ttnn.MeshShape(1, CHIPS)) if CHIPS > 1
          else ttnn.open_device(device_id=0))
device.enable_program_cache()
folder = Path(tempfile.mkdtemp(dir="."))


def lanewise(*words):
    return subprocess.run(["lanewise", *map(str, words)], check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def save(path, tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        raw = tensor.contiguous().view(torch.uint8).numpy().tobytes()
        header[name] = {"dtype": TYPES[tensor.dtype], "shape": [*tensor.shape],
                        "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def load(path):
    raw = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    types = {name: dtype for dtype, name in TYPES.items()}
    return {name: torch.frombuffer(
        bytearray(raw[start:][slice(*entry["data_offsets"])]),
        dtype=types[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(raw[8:start]).items()
        if name != "__metadata__"}


class Kernel:
    def __init__(self, *words):
        self.words = [*words, "--target", CHIP]
        scope = {"__name__": __name__}
        exec(lanewise("emit", *self.words, "--emit", "ttnn"), scope)
        self.op = scope[scope["__all__"][0]]

    def run(self, tensors, **scalars):
        save(folder / "in.safetensors", tensors)
        lanewise("run", *self.words, "--input", folder / "in.safetensors",
                 "--output", folder / "out.safetensors",
                 *(f"--set={name}={value}" for name, value in scalars.items()))
        return load(folder / "out.safetensors")

    def tables(self, positions):
        lanewise("table", *self.words, "--positions", positions,
                 "-o", folder / "table.safetensors")
        return load(folder / "table.safetensors")

    def compare(self, tensors, memory=None, options={}, **scalars):
        results = self.op(**{name: put(tensor, memory=memory)
                             for name, tensor in tensors.items()},
                          **scalars, **options)
        results = results if isinstance(results, tuple) else (results,)
        names = re.findall(r"(?m)^ +(?:output|in_?place) +(\w+)",
                           self.op.__doc__)
        expected = self.run(tensors, **scalars)
        for name, result in zip(names, results, strict=True):
            assert_same(result, expected[name])
        return results


def random(*shape, dtype=torch.bfloat16):
    return (3 * torch.randn(*shape)).to(dtype)


def put(tensor, dtype=None, memory=None):
    return ttnn.from_torch(tensor, dtype=dtype, layout=ttnn.TILE_LAYOUT,
                           device=device, memory_config=memory)


def get(result):
    # 0.59 reads some sharded tensors wrongly from a simulator.
    if not IS_CURRENT:
        result = ttnn.to_memory_config(result, ttnn.DRAM_MEMORY_CONFIG)
    return ttnn.to_torch(result).float()


def assert_same(result, expected):
    """As numbers, where subnormals are zeros and all NaNs are alike."""
    got = get(result) if isinstance(result, ttnn.Tensor) else result.float()
    assert got.numel() == expected.numel(), (got.shape, expected.shape)
    expected = expected.float().reshape(got.shape)
    wrong = ~torch.isclose(got, expected, 0, 2.0**-126, equal_nan=True)
    assert not wrong.any(), (f"{wrong.sum()} of {got.numel()} differ",
                             wrong.nonzero()[:4], got[wrong][:4],
                             expected[wrong][:4])


@contextlib.contextmanager
def refused(message):
    try:
        yield
    except (TypeError, ValueError) as error:
        assert re.search(message, str(error)), error
    else:
        raise AssertionError(f"nothing was refused with '{message}'")


@contextlib.contextmanager
def launches():
    """Gives a list that collects the programs."""
    programs, launch = [], ttnn.generic_op

    def record(tensors, program):
        programs.append(program)
        return launch(tensors, program)

    with unittest.mock.patch.object(ttnn, "generic_op", record):
        yield programs


def needs(condition, what):
    if not condition:
        raise unittest.SkipTest(f"it needs {what}")


def needs_wide_cells():
    needs(IS_CURRENT and CHIP == "blackhole", "32-bit inputs, which ttsim "
          "unpacks only for a current ttnn on Blackhole")


def cores(x, y):
    return ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(x - 1, y - 1))])


def sharded(layout, shape, grid=(2, 2), order="ROW_MAJOR"):
    return ttnn.MemoryConfig(
        getattr(ttnn.TensorMemoryLayout, layout), ttnn.BufferType.L1,
        ttnn.ShardSpec(cores(*grid), shape,
                       getattr(ttnn.ShardOrientation, order)))


def gathers(programs):
    return any("Overlap{" in kernel.kernel_source
               for program in programs for kernel in program.kernels)


def compare_rope(*keys, head_dim=128, decode=False, weights=False):
    """Returns the programs."""
    kernel = Kernel("rope", f"head_dim={head_dim}", *keys)
    tables = kernel.tables(64)
    positions = torch.tensor([7, 0, 63, 21]) if decode else torch.arange(40)
    given = {"q": random(len(positions), 3, head_dim),
             "k": random(len(positions), 2, head_dim)}
    given["q"][1, 1, 1] = torch.nan
    extra = {name + "_weight": random(head_dim) for name in given if weights}
    expected = kernel.run({**given, **extra, "positions": positions})

    def lay_out(x):
        return x[None] if decode else x.transpose(0, 1)[None]

    def memory(x):
        return sharded("HEIGHT_SHARDED", (32, x.shape[-1])) if decode else None

    heads = {name: put(lay_out(x), memory=memory(x))
             for name, x in given.items()}
    with launches() as programs:
        results = kernel.op(
            **heads, **{name: put(weight) for name, weight in extra.items()},
            **{name: put(table.flatten(0, 1)[positions][None, :, None]
                         if decode else table, memory=memory(table))
               for name, table in tables.items()},
            layout="decode" if decode else "blocks")
    assert len(programs) == 1
    for name, result in zip(given, results, strict=True):
        assert name + "_out" in expected or result is heads[name]
        assert_same(result,
                    lay_out(expected.get(name + "_out", expected.get(name))))
    return programs


def main(scope):
    """Runs the tests whose names match the second argument, or all."""
    failed = False
    for name, test in list(scope.items()):
        if name.startswith("test_") and re.search("".join(sys.argv[2:]), name):
            torch.manual_seed(0)
            try:
                test()
                print("passed:", name, flush=True)
            except unittest.SkipTest as reason:
                print(f"skipped: {name}, as {reason}", flush=True)
            except Exception:
                failed = True
                print("failed:", name, traceback.format_exc(), flush=True)
    ttnn.close_mesh_device(device)
    sys.exit(failed)
