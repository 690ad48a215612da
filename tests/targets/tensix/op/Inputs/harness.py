"""Runs generated ops under a real ttnn, and compares with `lanewise run`."""
import json
import re
import struct
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import torch
import ttnn

CHIP = sys.argv[1]
TYPES = {torch.bfloat16: "BF16", torch.float32: "F32", torch.int64: "I64",
         torch.int32: "I32", torch.bool: "BOOL"}
device = ttnn.open_device(device_id=0)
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


def assert_same(result, expected):
    """As numbers, since the packer drops the sign of a zero."""
    # 0.59 reads some sharded tensors wrongly from a simulator.
    got = ttnn.to_torch(
        ttnn.to_memory_config(result, ttnn.DRAM_MEMORY_CONFIG)).float()
    assert got.numel() == expected.numel(), (got.shape, expected.shape)
    wrong = got != expected.float().reshape(got.shape)
    assert not wrong.any(), f"{wrong.sum()} of {got.numel()} differ"


def main(scope):
    """Runs the tests whose names match the second argument, or all."""
    failed = False
    for name, test in list(scope.items()):
        if name.startswith("test_") and re.search("".join(sys.argv[2:]), name):
            torch.manual_seed(0)
            try:
                test()
                print("passed:", name, flush=True)
            except Exception:
                failed = True
                print("failed:", name, traceback.format_exc(), flush=True)
    ttnn.close_device(device)
    sys.exit(failed)
